import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import { lineEndingOf, type Platform } from "./platform.ts";

const APPLY = String.raw`[ \t]*apply[ \t(]+from[ \t]*[:=][ \t]*["']\.\./dart-build\.gradle["'][^\r\n]*`;
const WIRED = new RegExp(`^${APPLY}`, "m");
const OWN_LINE = new RegExp(String.raw`(?<=\n)${APPLY}\r?\n|\r?\n${APPLY}$`, "g");
/** The package's own script, applied by hand. */
const BY_HAND = /^[ \t]*apply\b.*resources\/gradle\/dart-build\.gradle/m;

/** Flutter's plugin, by its id or its old script, or the block that configures it. */
const USES_FLUTTER = /dev\.flutter\.flutter-gradle-plugin|\/flutter\.gradle|^\s*flutter\s*\{/m;

export const android: Platform = {
  name: "android",
  helper: "android/dart-build.gradle",

  // Gradle prefers the Groovy file too.
  findProjectFile: (root) =>
    ["android/app/build.gradle", "android/app/build.gradle.kts"].find((file) => isFile(join(root, file))),

  role(text, root) {
    const [wired, byHand] = [WIRED.test(text), BY_HAND.test(text)];
    const compressOnly = isOn(root, "compressOnly");
    if (!wired && !byHand) return { compiles: false, compresses: "never" };
    return {
      compiles: wired || !compressOnly,
      compresses:
        compressOnly || isOn(root, "compress") || isOn(root, "compression", "\\w+")
          ? "always"
          : "as configured",
    };
  },

  wire(text, file, root) {
    // Also where dart-build has taken the place of Flutter's tasks.
    if (this.role(text, root).compiles) return text;
    if (!USES_FLUTTER.test(text)) return undefined;
    const line = file.endsWith(".kts")
      ? 'apply(from = "../dart-build.gradle")'
      : 'apply from: "../dart-build.gradle"';
    return text.endsWith("\n") ? text + line + lineEndingOf(text) : text + lineEndingOf(text) + line;
  },

  unwire: (text) => text.replace(OWN_LINE, ""),
};

function isOn(root: string, setting: string, value = "true"): boolean {
  const file = join(root, "android/gradle.properties");
  return (
    isFile(file) &&
    new RegExp(String.raw`^\s*dartBuild\.${setting}\s*[=:\s]\s*${value}\s*$`, "m").test(readText(file))
  );
}
