import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { status } from "../../system/files/status.ts";
import { manualPage, resourcePath } from "../../system/installation.ts";

/** How far dart-build is part of a native project's build. */
export interface Role {
  /** Whether every target compiles through dart-build. */
  readonly compiles: boolean;
  /** Whether dart-build has taken the place of Flutter's step, and so does the whole Dart half of the build. */
  readonly replacesStep: boolean;
  /** A step may compress as the config says, or always, because of a flag or property of its own. */
  readonly compresses: "as configured" | "always" | "never";
}

export const NO_ROLE: Role = { compiles: false, replacesStep: false, compresses: "never" };

/** One of a Flutter app's platforms, and how its project files are read and edited. */
export interface Platform {
  readonly name: string;
  /** The files that call Flutter's step. */
  findProjectFiles(root: string): string[];
  /** The texts of the files that a wired project file uses, by their paths from the app's folder. */
  helpers(text: string): Readonly<Record<string, string>>;
  role(text: string, file: string, root: string): Role;
  /** The text with dart-build wired in, which it may be already. Throws unless the whole project can be wired. */
  wire(text: string, file: string, root: string): string;
  unwire(text: string, file: string): string;
}

/** Folders that hold no project of the app's own: outputs, what package managers fetch, and Xcode's bundles. */
const NO_PROJECTS = /^(\..*|build|buildSrc|src|ephemeral|node_modules|Pods|Carthage|DerivedData|.*\.xc\w+)$/;

/** A platform's folder, and those in it where a project may be. */
export function projectFolders(folder: string): string[] {
  if (!status(folder)?.isDirectory()) return [];
  const names = readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() && !NO_PROJECTS.test(entry.name) && !isOtherPackage(join(folder, entry.name))
      ? entry.name
      : [],
  );
  return [folder, ...names.sort().flatMap((name) => projectFolders(join(folder, name)))];
}

/** Such as a vendored plugin, or its example app. */
function isOtherPackage(folder: string): boolean {
  return isFile(join(folder, "pubspec.yaml")) || /[/\\]example[/\\](android|ios|macos)$/.test(folder);
}

/** The way up from a project's folder to the platform's, which holds the helper, such as `../`. */
export function wayUp(folder: string, platform: string): string {
  const parent = dirname(folder);
  return basename(folder) === platform || parent === folder ? "" : `../${wayUp(parent, platform)}`;
}

export function templateOf(name: string): string {
  return readFileSync(resourcePath(`wiring/${name}`), "utf8").replaceAll("\r\n", "\n");
}

export function cannotWire(
  platform: string,
  reason = "it does not call Flutter's step in the usual way",
): UsageError {
  return new UsageError({
    code: "wiring-failed",
    message: `The ${platform} project was not wired in: ${reason}.`,
    hint: `Wire it by hand, as ${manualPage("integration.md")} shows, or build it with "dart-build flutter".`,
  });
}

export function lineEndingOf(text: string): string {
  return /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
}

/** Turns comments into spaces, so that positions stay as they are. `tokens` matches strings too, and captures only comments. */
export function blankComments(text: string, tokens: RegExp): string {
  return text.replace(tokens, (token, comment) => (comment ? token.replace(/./g, " ") : token));
}

/** Removes from `text` what `pattern` matches in `code`, which is the same text without its comments. */
export function removeMatches(text: string, code: string, pattern: RegExp): string {
  return [...code.matchAll(pattern)].reduceRight(
    (rest, { 0: match, index }) => rest.slice(0, index) + rest.slice(index + match.length),
    text,
  );
}
