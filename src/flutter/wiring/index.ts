import { join } from "node:path";
import { BuildError, type Diagnostic, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { android } from "./android.ts";
import { applePlatform } from "./apple.ts";
import { cmakePlatform } from "./cmake.ts";
import { type Edit, openFile } from "./edits.ts";
import { flutterModule } from "./module.ts";
import type { Platform, Role } from "./platform.ts";
import { web } from "./web.ts";

export { applyEdits, type Edit } from "./edits.ts";

const PLATFORMS: readonly Platform[] = [
  android,
  applePlatform("ios"),
  applePlatform("macos"),
  cmakePlatform("linux"),
  cmakePlatform("windows"),
  web,
  flutterModule,
];

export interface Plan {
  readonly edits: readonly Edit[];
  /** One for each project that has to stay as it is. */
  readonly problems: readonly Diagnostic[];
}

export function platformsOf(root: string): string[] {
  return PLATFORMS.filter((platform) => platform.findProjectFiles(root).length > 0).map(({ name }) => name);
}

/** What dart-build does in every one of the app's native projects for that platform, if there are any. */
export function roleIn(root: string, name: string): Role | undefined {
  const platform = PLATFORMS.find((each) => each.name === name);
  const roles = platform
    ?.findProjectFiles(root)
    .map((file) => platform.role(openFile(file).before ?? "", file, root));
  if (!roles?.length) return undefined;
  const some = (compresses: Role["compresses"]): boolean =>
    roles.some((role) => role.compresses === compresses);
  return {
    compiles: roles.every((role) => role.compiles),
    replacesStep: roles.every((role) => role.replacesStep),
    compresses: (["never", "as configured"] as const).find(some) ?? "always",
  };
}

/** The edits that make each native project compile through dart-build, or that take them back. A platform gets all of its edits or none. */
export function planWiring(root: string, direction: "wire" | "undo"): Plan {
  const edits: Edit[] = [];
  const problems: Diagnostic[] = [];
  for (const platform of PLATFORMS) {
    let file: string | undefined;
    try {
      const projects = platform.findProjectFiles(root).map((path) => {
        file = path;
        const project = openFile(path);
        // Two platforms may edit the pubspec.
        const text = edits.findLast((edit) => edit.file === path)?.after ?? project.before ?? "";
        return {
          ...project,
          after: direction === "wire" ? platform.wire(text, path, root) : platform.unwire(text, path),
        };
      });
      const [first] = projects;
      if (!first) continue;
      const editHelpers = (edit: typeof writeHelper): Edit[] =>
        Object.entries(platform.helpers(first.before ?? "")).map(([path, template]) => {
          file = join(root, path);
          return edit(platform, { path, template, edit: openFile(file) });
        });
      // A project that was wired by hand uses no helper.
      const usesHelpers = ({ after, file }: (typeof projects)[0]): boolean =>
        platform.unwire(after, file) !== after;
      // In this order, no project uses a file that is not there.
      if (direction === "undo") edits.push(...projects, ...editHelpers(removeHelper));
      else edits.push(...(projects.some(usesHelpers) ? editHelpers(writeHelper) : []), ...projects);
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      problems.push({ location: file ? { file } : undefined, ...error.diagnostic });
    }
  }
  const last = edits.filter((edit) => edits.findLast(({ file }) => file === edit.file) === edit);
  return { edits: last.filter(({ before, after }) => before !== after), problems };
}

/** One of a platform's helpers, as it is now. */
interface Helper {
  readonly path: string;
  readonly template: string;
  readonly edit: Edit;
}

function writeHelper({ name }: Platform, { path, template, edit }: Helper): Edit {
  if (edit.before === undefined) return { ...edit, after: template };
  // The user may add lines to it, and Git may change its line endings.
  const lines = linesOf(edit.before);
  if (linesOf(template).every((line) => lines.includes(line))) return edit;
  throw new UsageError({
    code: "wiring-failed",
    message: `The ${name} project was not wired in: ${path} is your own file, or you have changed its lines.`,
    hint: "Rename that file, and run the command again.",
  });
}

function removeHelper({ name }: Platform, { path, template, edit }: Helper): Edit {
  const [written, lines] = [linesOf(template), linesOf(edit.before ?? "")];
  // A helper's first line says who wrote it, in every release.
  if (!lines.includes(written[0] as string)) return edit;
  if (lines.every((line) => written.includes(line))) return { ...edit, after: undefined };
  throw new UsageError({
    code: "wiring-failed",
    message: `The ${name} project is still wired in: ${path} has lines of your own, which would be lost.`,
    hint: "Move them to another file, and run the command again.",
  });
}

function linesOf(text: string): string[] {
  return text.split(/[\r\n]/).flatMap((line) => line.trim() || []);
}
