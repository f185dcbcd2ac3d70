import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { lineEndingOf, type Platform } from "./platform.ts";

const OWN_LINE = /^[ \t]*include\s*\(\s*"?dart-build\.cmake"?\s*\).*\r?\n/im;
/** Flutter's rules add to the variable that the helper sets, so the helper must come first. */
const FLUTTERS_RULES = /^([ \t]*)add_subdirectory\s*\(\s*"?(\$\{FLUTTER_MANAGED_DIR\}|flutter)"?\s*\)/im;

export function cmakePlatform(name: "linux" | "windows"): Platform {
  const file = `${name}/CMakeLists.txt`;
  return {
    name,
    helper: `${name}/dart-build.cmake`,
    findProjectFile: (root) => (isFile(join(root, file)) ? file : undefined),
    role: (text) => ({ compiles: OWN_LINE.test(text), compresses: "never" }),
    wire(text) {
      if (OWN_LINE.test(text)) return text;
      if (!FLUTTERS_RULES.test(text)) return undefined;
      return text.replace(FLUTTERS_RULES, `$1include(dart-build.cmake)${lineEndingOf(text)}$&`);
    },
    unwire: (text) => text.replace(OWN_LINE, ""),
  };
}
