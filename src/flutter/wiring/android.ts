import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import {
  cannotWire,
  lineEndingOf,
  NO_ROLE,
  type Platform,
  projectFolders,
  removeMatches,
  templateOf,
  wayUp,
} from "./platform.ts";

/** A comment's start or a string, in Groovy and Kotlin alike. Strings are matched so that a glob in one starts no comment. */
const TOKEN = /\/\/[^\r\n]*|\/\*|""".*?"""|'''.*?'''|"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*'/gs;

const APPLY = String.raw`[ \t]*apply[ \t(]+from[ \t]*[:=][ \t]*["'](?:\.\./)+dart-build\.gradle["'][ \t);]*`;
const WIRED = new RegExp(`^${APPLY}$`, "m");
const OWN_LINE = new RegExp(String.raw`(?<=[\r\n])${APPLY}(\r\n|\r|\n)|(\r\n|\r|\n)${APPLY}$`, "g");
/** The package's own script, applied by hand. */
const BY_HAND = /^[ \t]*apply\b.*resources\/gradle\/dart-build\.gradle/m;

/** Flutter's plugin, by its id or its old script, or the block that configures it. A longer name is a dependency on the plugin's code. */
const USES_FLUTTER = /["']dev\.flutter\.flutter-gradle-plugin["']|\/flutter\.gradle|^\s*flutter\s*\{/m;

export const android: Platform = {
  name: "android",
  helpers: () => ({ "android/dart-build.gradle": templateOf("dart-build.gradle") }),

  findProjectFiles: (root) =>
    projectFolders(join(root, "android"))
      .slice(1)
      .flatMap((folder) => {
        // Gradle prefers the Groovy file too.
        const file = ["build.gradle", "build.gradle.kts"].map((name) => join(folder, name)).find(isFile);
        if (!file) return [];
        const isApp = folder === join(root, "android/app");
        return isApp || USES_FLUTTER.test(codeOf(readFileSync(file, "latin1"), file)) ? file : [];
      }),

  role(text, file) {
    const code = codeOf(text, file);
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
    if (!USES_FLUTTER.test(codeOf(text, file))) throw cannotWire("android");
    const helper = `${toAndroid(file)}dart-build.gradle`;
    const line = file.endsWith(".kts") ? `apply(from = "${helper}")` : `apply from: "${helper}"`;
    return /[\r\n]$/.test(text) ? text + line + lineEndingOf(text) : text + lineEndingOf(text) + line;
  },

  unwire: (text, file) => removeMatches(text, codeOf(text, file), OWN_LINE),
};

const toAndroid = (buildFile: string): string => `../${wayUp(join(buildFile, "../.."), "android")}`;

/** Turns comments, and strings of several lines, into spaces, so that positions stay as they are. */
function codeOf(text: string, file: string): string {
  const tokens = new RegExp(TOKEN);
  let code = "";
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === "/*") tokens.lastIndex = commentEnd(text, tokens.lastIndex, file.endsWith(".kts"));
    else if (!/^\/\/|[\r\n]/.test(token[0])) continue;
    code +=
      text.slice(code.length, token.index) + text.slice(token.index, tokens.lastIndex).replace(/./g, " ");
  }
  return code + text.slice(code.length);
}

/** Kotlin's comments nest, and Groovy's do not. */
function commentEnd(text: string, start: number, nests: boolean): number {
  let depth = 1;
  for (const { 0: mark, index } of text.slice(start).matchAll(nests ? /\/\*|\*\//g : /\*\//g)) {
    depth += mark === "/*" ? 1 : -1;
    if (depth === 0) return start + index + 2;
  }
  return text.length;
}

function isSet(buildFile: string, setting: string, value = "true"): boolean {
  const file = join(dirname(buildFile), toAndroid(buildFile), "gradle.properties");
  return (
    isFile(file) &&
    new RegExp(String.raw`^\s*dartBuild\.${setting}\s*[=:\s]\s*${value}\s*$`, "m").test(readText(file))
  );
}
