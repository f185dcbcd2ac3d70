import { readFileSync, realpathSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isFile, isInside, posixRelative } from "../../system/files/paths.ts";
import { status } from "../../system/files/status.ts";
import { readText } from "../../system/files/text.ts";
import {
  cannotWire,
  lineEndingOf,
  NO_ROLE,
  type Platform,
  projectFolders,
  removeMatches,
  templateOf,
} from "./platform.ts";

/** A comment's start or a string, in Groovy and Kotlin alike. Strings are matched so that a glob in one starts no comment. */
const TOKEN = /\/\/[^\r\n]*|\/\*|""".*?"""|'''.*?'''|"(?:[^"\\\r\n]|\\.)*"|'(?:[^'\\\r\n]|\\.)*'/gs;

const APPLY = String.raw`[ \t]*apply[ \t(]+from[ \t]*[:=][ \t]*["'](?:\.\./|android/)+dart-build\.gradle["'][ \t);]*`;
const WIRED = new RegExp(`^${APPLY}$`, "m");
const OWN_LINE = new RegExp(String.raw`(?<=[\r\n])${APPLY}(\r\n|\r|\n)|(\r\n|\r|\n)${APPLY}$`, "g");
/** The package's own script, applied by hand. */
const BY_HAND = /^[ \t]*apply\b.*resources\/gradle\/dart-build\.gradle/m;

/** Flutter's plugin, by its id or its old script, or the block that configures it. A longer name is a dependency on the plugin's code. */
const USES_FLUTTER = /["']dev\.flutter\.flutter-gradle-plugin["']|\/flutter\.gradle|^\s*flutter\s*\{/m;

/** The settings include the build that makes Flutter's plugin, which names the plugin too. */
const FLUTTERS_BUILD = /[/\\]flutter_tools[/\\]gradle\b/;

export const android: Platform = {
  name: "android",
  helpers: () => ({ "android/dart-build.gradle": templateOf("dart-build.gradle") }),

  findProjectFiles: (root) =>
    moduleFolders(root).flatMap((folder) => {
      const file = scriptIn(folder, "build");
      if (!file) return [];
      const isApp = folder === join(root, "android/app");
      return isApp || USES_FLUTTER.test(codeOf(readFileSync(file, "latin1"), file)) ? file : [];
    }),

  role(text, file, root) {
    const code = codeOf(text, file);
    const wired = WIRED.test(code);
    if (!wired && !BY_HAND.test(code)) return NO_ROLE;
    const compressOnly = isSet(root, "compressOnly");
    const always = compressOnly || isSet(root, "compress") || isSet(root, "compression", "\\w+");
    return {
      compiles: wired || !compressOnly,
      replacesStep: !wired && !compressOnly,
      compresses: always ? "always" : "as configured",
    };
  },

  wire(text, file, root) {
    if (this.role(text, file, root).compiles) return text;
    if (!USES_FLUTTER.test(codeOf(text, file))) throw cannotWire("android");
    // The way to the helper would hold the name of the app's folder, which differs between checkouts.
    if (!isInside(root, file)) throw cannotWire("android", "one of its modules is outside the app's folder");
    const helper = posixRelative(dirname(file), join(root, "android/dart-build.gradle"));
    const line = file.endsWith(".kts") ? `apply(from = "${helper}")` : `apply from: "${helper}"`;
    return /[\r\n]$/.test(text) ? text + line + lineEndingOf(text) : text + lineEndingOf(text) + line;
  },

  unwire: (text, file) => removeMatches(text, codeOf(text, file), OWN_LINE),
};

/** Gradle prefers the Groovy file too. */
function scriptIn(folder: string, name: "build" | "settings"): string | undefined {
  return [`${name}.gradle`, `${name}.gradle.kts`].map((each) => join(folder, each)).find(isFile);
}

/** The folders in `android`, and those elsewhere that its settings name. */
function moduleFolders(root: string): string[] {
  const usual = projectFolders(join(root, "android"));
  const known = new Set(usual.map((folder) => realpathSync(folder)));
  const others = namedFolders(join(root, "android"))
    .map((folder) => join(root, relative(realpathSync(root), folder)))
    // The rest of a module's path may be in another string.
    .flatMap((folder) => (isInside(root, folder) ? projectFolders(folder) : folder))
    .filter((folder) => !known.has(realpathSync(folder)) && !FLUTTERS_BUILD.test(folder));
  return [...usual.slice(1), ...new Set(others)];
}

/** The real paths of the folders that a string in the settings may mean, as a path or as the name of a module. */
function namedFolders(android: string): string[] {
  const settings = scriptIn(android, "settings");
  const code = settings ? codeOf(readFileSync(settings, "utf8"), settings) : "";
  const bases = /\bincludeFlat\b|\.parent/.test(code) ? [android, dirname(android)] : [android];
  return [...code.matchAll(TOKEN)]
    .map(([text]) => text.slice(1, -1).replace(/^\$\{?[\w.]+\}?\//, ""))
    .map((text) => (text.startsWith(":") ? text.slice(1).replaceAll(":", "/") : text))
    .flatMap((path) => (path ? bases.map((base) => resolve(base, path)) : []))
    .flatMap((folder) => (status(folder)?.isDirectory() ? realpathSync(folder) : []));
}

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

function isSet(root: string, setting: string, value = "true"): boolean {
  const file = join(root, "android/gradle.properties");
  return (
    isFile(file) &&
    new RegExp(String.raw`^\s*dartBuild\.${setting}\s*[=:\s]\s*${value}\s*$`, "m").test(readText(file))
  );
}
