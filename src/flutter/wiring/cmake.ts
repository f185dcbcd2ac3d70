import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import {
  blankComments,
  cannotWire,
  lineEndingOf,
  NO_ROLE,
  type Platform,
  removeMatches,
  templateOf,
} from "./platform.ts";

/** A bracket comment, a line comment or a string. */
const TOKEN = /(#\[(=*)\[.*?\]\2\]|#[^\r\n]*)|"(?:[^"\\]|\\.)*"/gs;
const OWN_LINE = /^[ \t]*include\s*\(\s*"?dart-build\.cmake"?\s*\)[ \t]*(\r\n|\r|\n)?/gim;
const FLUTTERS_RULES = /^[ \t]*add_subdirectory\s*\(\s*"?(\$\{FLUTTER_MANAGED_DIR\}|flutter)"?\s*\)/im;

export function cmakePlatform(name: "linux" | "windows"): Platform {
  const unwire = (text: string): string => removeMatches(text, blankComments(text, TOKEN), OWN_LINE);
  return {
    name,
    helpers: () => ({ [`${name}/dart-build.cmake`]: templateOf("dart-build.cmake") }),
    findProjectFiles: (root) => [join(root, name, "CMakeLists.txt")].filter(isFile),
    role: (text) => ({ ...NO_ROLE, compiles: isWired(text) }),
    wire(text) {
      if (isWired(text)) return text;
      const plain = unwire(text);
      const rules = FLUTTERS_RULES.exec(blankComments(plain, TOKEN));
      if (!rules) throw cannotWire(name);
      const indent = /^[ \t]*/.exec(plain.slice(rules.index))?.[0];
      const line = `${indent}include(dart-build.cmake)${lineEndingOf(text)}`;
      return plain.slice(0, rules.index) + line + plain.slice(rules.index);
    },
    unwire,
  };
}

/** Flutter's rules read the variable that the helper sets, so the helper counts only before them. */
function isWired(text: string): boolean {
  const code = blankComments(text, TOKEN);
  const [helper, rules] = [code.search(OWN_LINE), code.search(FLUTTERS_RULES)];
  return helper >= 0 && (rules < 0 || helper < rules);
}
