/** Turns a tool's call on this machine into an action that names no path of this machine. */
import { mkdirSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, posix, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type HashedFile, hashFile } from "../system/digest.ts";
import { ancestors, isFile, isInside, isSafeRelative, posixRelative } from "../system/files/paths.ts";
import type { ToolCall } from "../system/processes/tool.ts";
import { type Action, type Entry, type Folder, place } from "./action.ts";
import { blobOfFile } from "./blob.ts";

/** Where a worker has the step's scratch folder, and the step's other files. */
const SCRATCH = "work";
const INPUTS = "inputs";

/** The only variable that a tool gets. */
const PATH = "/usr/local/bin:/usr/bin:/bin";

/**
 * A worker's inputs may be read-only, as Buildbarn's are, and `codesign` edits one in place. This replaces the files before
 * `--` with copies, and runs the command after it.
 */
const MAKE_WRITABLE =
  'until [ "$1" = -- ]; do cp "$1" "$1~" && chmod u+w "$1~" && mv -f "$1~" "$1" || exit; shift; done; shift; exec "$@"';

/** The call has to run on this machine. The message is a clause that says why. */
export class NotPortable extends Error {}

/** The action's inputs are `scratchDir` and the files in `groups`. Those of one group keep their places beside each other. */
export function actionFor(
  call: ToolCall,
  scratchDir: string,
  groups: readonly (readonly HashedFile[])[],
): Action {
  const { command, launchArgs = [], script, args, cwd: localCwd = scratchDir } = call;
  if (!isInside(scratchDir, localCwd)) throw new NotPortable("it runs outside the step's scratch folder");
  const outputs = (call.outputs ?? []).map((path) => posixRelative(localCwd, resolve(localCwd, path)));
  if (!outputs.every(isSafeRelative)) throw new NotPortable("it writes outside the folder that it runs in");
  for (const path of outputs) mkdirSync(dirname(join(localCwd, path)), { recursive: true });

  const inputs: Folder = new Map([[SCRATCH, readFolder(scratchDir, command)]]);
  const places = new Map<string, string>();
  for (const [index, group] of groups.entries()) {
    const base = commonFolder(group);
    for (const file of group) {
      const path = posix.join(INPUTS, `${index}`, posixRelative(base, file.path));
      places.set(file.path, path);
      place(inputs, path.split("/"), fileEntry(file, command));
    }
  }

  const placeOf = (path: string): string | undefined =>
    isInside(scratchDir, path)
      ? posix.join(SCRATCH, posixRelative(scratchDir, path))
      : places.get(resolve(path));
  const cwd = placeOf(localCwd) as string;
  const relocate = (arg: string): string => {
    const [, flag = "", value = ""] = /^(-[^=]*=|-[A-Za-z])?(.*)$/s.exec(arg) ?? [];
    const path = value.startsWith("file:///") ? fileURLToPath(value) : value;
    const there = isAbsolute(path) ? placeOf(path) : undefined;
    if (there) return flag + relativePath(cwd, there);
    // The paths that are left in a call of a worker's own program are the worker's.
    const namesLocalPath = (isAbsolute(path) && !call.onWorker) || arg.includes(scratchDir);
    if (namesLocalPath) throw new NotPortable(`its argument ${arg} names a path that a worker does not have`);
    return arg;
  };
  const argv = [command, ...launchArgs, ...(script === undefined ? [] : [script]), ...args].map(relocate);
  const edited = outputs.filter((path) => isFile(join(localCwd, path))).map((path) => `./${path}`);
  const prefix = edited.length > 0 ? ["/bin/sh", "-c", MAKE_WRITABLE, "sh", ...edited, "--"] : [];
  return { argv: [...prefix, ...argv], inputs, cwd, env: { PATH }, outputs: [...new Set(outputs)] };
}

/** It always has a slash, so that it is taken for neither a flag nor a program on `PATH`. */
function relativePath(from: string, to: string): string {
  const path = posix.relative(`/${from}`, `/${to}`);
  return path.startsWith("../") ? path : `./${path}`;
}

function readFolder(dir: string, program: string): Folder {
  const entries = readdirSync(dir, { withFileTypes: true }).map((entry): [string, Entry] => {
    const path = join(dir, entry.name);
    if (entry.isSymbolicLink()) return [entry.name, { symlink: readlinkSync(path).replaceAll("\\", "/") }];
    return [entry.name, entry.isDirectory() ? readFolder(path, program) : fileEntry(hashFile(path), program)];
  });
  return new Map(entries);
}

/** Windows marks no file as executable, so the program is marked in any case. */
function fileEntry(file: HashedFile, program: string): Entry {
  const isExecutable = file.path === program || (statSync(file.path).mode & 0o100) !== 0;
  return { blob: blobOfFile(file), isExecutable };
}

function commonFolder(files: readonly HashedFile[]): string {
  const folders = [...ancestors(dirname(files[0]?.path ?? "."))];
  const common = folders.find((folder) => files.every(({ path }) => isInside(folder, path)));
  if (common === undefined) throw new NotPortable("the files of one of its inputs are on different drives");
  return common;
}
