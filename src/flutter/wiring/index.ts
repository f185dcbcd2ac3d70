import { isUtf8 } from "node:buffer";
import { accessSync, constants, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BuildError, type Diagnostic, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { resourcePath } from "../../system/installation.ts";
import { android } from "./android.ts";
import { applePlatform } from "./apple.ts";
import { cmakePlatform } from "./cmake.ts";
import type { Platform, Role } from "./platform.ts";

const PLATFORMS: readonly Platform[] = [
  android,
  applePlatform("ios"),
  applePlatform("macos"),
  cmakePlatform("linux"),
  cmakePlatform("windows"),
];

/** A change of one file. A text is undefined where there is no file. */
export interface Edit {
  readonly file: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
  /** A file that is not UTF-8 is taken byte for byte, so that the rest of it stays as it is. */
  readonly encoding: "utf8" | "latin1";
}

export interface Plan {
  readonly edits: readonly Edit[];
  /** One for each native project that has to stay as it is. */
  readonly problems: readonly Diagnostic[];
}

export function nativePlatforms(root: string): string[] {
  return PLATFORMS.filter((platform) => platform.findProjectFile(root)).map(({ name }) => name);
}

/** What dart-build does in the app's native project of that name, if there is one. */
export function roleIn(root: string, name: string): Role | undefined {
  const platform = PLATFORMS.find((each) => each.name === name);
  const file = platform?.findProjectFile(root);
  return file ? platform?.role(open(join(root, file)).before ?? "", root) : undefined;
}

/** The edits that make each native project compile through dart-build, or that take them back. */
export function planWiring(root: string, direction: "wire" | "undo"): Plan {
  const edits: Edit[] = [];
  const problems: Diagnostic[] = [];
  for (const platform of PLATFORMS) {
    const name = platform.findProjectFile(root);
    if (name === undefined) continue;
    const project = open(join(root, name));
    try {
      edits.push(...(direction === "wire" ? wire : undo)(platform, project, root));
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      problems.push({ location: { file: project.file }, ...error.diagnostic });
    }
  }
  return { edits: edits.filter(({ before, after }) => before !== after), problems };
}

/** Writes in place, which keeps a file's permissions and links. */
export function applyEdits(edits: readonly Edit[]): void {
  // The user may have saved one while the question was open. That, or a read-only file, must stop all of them.
  for (const { file, before } of edits) {
    if (open(file).before !== before) {
      throw new UsageError({
        code: "wiring-failed",
        message: `Nothing was changed, since ${file} has been saved in the meantime.`,
        hint: "Run the command again.",
      });
    }
    accessSync(before === undefined ? dirname(file) : file, constants.W_OK);
  }
  for (const { file, after, encoding } of edits) {
    if (after === undefined) rmSync(file, { force: true });
    else writeFileSync(file, after, encoding);
  }
}

function wire(platform: Platform, project: Edit, root: string): Edit[] {
  const after = platform.wire(project.before ?? "", project.file, root);
  if (after === undefined) {
    throw new UsageError({
      code: "wiring-failed",
      message: `The ${platform.name} project was not wired in: it does not call Flutter's step in the usual way.`,
      hint: 'Wire it by hand, as docs/integration.md shows, or build it with "dart-build flutter".',
    });
  }
  // A project that was wired by hand includes no helper.
  if (!platform.helper || platform.unwire(after) === after) return [{ ...project, after }];
  const [helper, template] = [open(join(root, platform.helper)), templateOf(platform.helper)];
  if (helper.before !== undefined && !isOurs(helper, template)) {
    throw new UsageError({
      code: "wiring-failed",
      message: `The ${platform.name} project was not wired in: ${platform.helper} is a file of your own.`,
      hint: "Rename that file.",
    });
  }
  // Git may have checked it out with other line endings.
  const isCurrent = helper.before?.replaceAll("\r\n", "\n") === template;
  // The helper comes first, so that the project never includes a file that is not there.
  return [isCurrent ? helper : { ...helper, after: template }, { ...project, after }];
}

function undo(platform: Platform, project: Edit, root: string): Edit[] {
  const edits = [{ ...project, after: platform.unwire(project.before ?? "") }];
  if (!platform.helper) return edits;
  const helper = open(join(root, platform.helper));
  return isOurs(helper, templateOf(platform.helper)) ? [...edits, { ...helper, after: undefined }] : edits;
}

function templateOf(helper: string): string {
  return readFileSync(resourcePath(`wiring/${basename(helper)}`), "utf8").replaceAll("\r\n", "\n");
}

/** A helper's first line says who wrote it, in every release. */
function isOurs({ before }: Edit, template: string): boolean {
  return before?.includes(template.slice(0, template.indexOf("\n"))) ?? false;
}

/** An edit that changes nothing yet. */
function open(file: string): Edit {
  const bytes = isFile(file) ? readFileSync(file) : undefined;
  const encoding = bytes && !isUtf8(bytes) ? "latin1" : "utf8";
  const text = bytes?.toString(encoding);
  return { file, before: text, after: text, encoding };
}
