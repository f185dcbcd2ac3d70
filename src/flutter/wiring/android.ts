import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import {
  blankComments,
  cannotWire,
  lineEndingOf,
  NO_ROLE,
  type Platform,
  removeMatches,
  templateOf,
} from "./platform.ts";

/** A comment or a string, in Groovy and Kotlin alike. Strings are matched so that a glob in one starts no comment. */
const TOKEN = /(\/\/[^\r\n]*|\/\*.*?\*\/)|""".*?"""|'''.*?'''|"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*'/gs;

const APPLY = String.raw`[ \t]*apply[ \t(]+from[ \t]*[:=][ \t]*["']\.\./dart-build\.gradle["'][ \t);]*`;
const WIRED = new RegExp(`^${APPLY}$`, "m");
const OWN_LINE = new RegExp(String.raw`(?<=[\r\n])${APPLY}(\r\n|\r|\n)|(\r\n|\r|\n)${APPLY}$`, "g");
/** The package's own script, applied by hand. */
const BY_HAND = /^[ \t]*apply\b.*resources\/gradle\/dart-build\.gradle/m;

/** Flutter's plugin, by its id or its old script, or the block that configures it. */
const USES_FLUTTER = /dev\.flutter\.flutter-gradle-plugin|\/flutter\.gradle|^\s*flutter\s*\{/m;

export const android: Platform = {
  name: "android",
  helpers: () => ({ "android/dart-build.gradle": templateOf("dart-build.gradle") }),

  // Gradle prefers the Groovy file too.
  findProjectFiles: (root) =>
    ["build.gradle", "build.gradle.kts"]
      .map((name) => join(root, "android/app", name))
      .filter(isFile)
      .slice(0, 1),

  role(text, file) {
    const code = blankComments(text, TOKEN);
    const wired = WIRED.test(code);
    if (!wired && !BY_HAND.test(code)) return NO_ROLE;
    const compressOnly = isSet(file, "compressOnly");
    const always = compressOnly || isSet(file, "compress") || isSet(file, "compression", "\\w+");
    return {
      compiles: wired || !compressOnly,
      replacesStep: !wired && !compressOnly,
      compresses: always ? "always" : "as configured",
    };
  },

  wire(text, file) {
    if (this.role(text, file).compiles) return text;
    if (!USES_FLUTTER.test(blankComments(text, TOKEN))) throw cannotWire("android");
    const line = file.endsWith(".kts")
      ? 'apply(from = "../dart-build.gradle")'
      : 'apply from: "../dart-build.gradle"';
    return /[\r\n]$/.test(text) ? text + line + lineEndingOf(text) : text + lineEndingOf(text) + line;
  },

  unwire: (text) => removeMatches(text, blankComments(text, TOKEN), OWN_LINE),
};

function isSet(buildFile: string, setting: string, value = "true"): boolean {
  const file = join(buildFile, "../../gradle.properties");
  return (
    isFile(file) &&
    new RegExp(String.raw`^\s*dartBuild\.${setting}\s*[=:\s]\s*${value}\s*$`, "m").test(readText(file))
  );
}
