import { type Blob, blobOf, type Digest } from "./blob.ts";
import { encode, type Message } from "./messages.ts";
import type { Platform } from "./settings.ts";

/** A folder of an action's inputs, by the names of its entries. */
export type Folder = Map<string, Entry>;
export type Entry =
  Folder | { readonly blob: Blob; readonly isExecutable: boolean } | { readonly symlink: string };

/** A program for a worker to run. Paths have forward slashes. */
export interface Action {
  readonly argv: readonly string[];
  readonly inputs: Folder;
  /** The folder of `inputs` that it runs in. */
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** The files that it writes, from `cwd`. */
  readonly outputs?: readonly string[];
  readonly platform?: Platform;
  readonly timeoutSeconds?: number;
  readonly doNotCache?: boolean;
}

/** An action's digest, and every blob that a server needs for it. Equal actions get equal digests on every machine. */
export function encodeAction(action: Action): { digest: Digest; blobs: Blob[] } {
  const blobs: Blob[] = [];
  const add = (blob: Blob): Digest => {
    blobs.push(blob);
    return blob.digest;
  };
  const addFolder = (folder: Folder): Digest => {
    const files: Message<"FileNode">[] = [];
    const directories: Message<"DirectoryNode">[] = [];
    const symlinks: Message<"SymlinkNode">[] = [];
    for (const [name, entry] of [...folder].sort(([a], [b]) => byBytes(a, b))) {
      if (entry instanceof Map) directories.push({ name, digest: addFolder(entry) });
      else if ("symlink" in entry) symlinks.push({ name, target: entry.symlink });
      else files.push({ name, digest: add(entry.blob), isExecutable: entry.isExecutable });
    }
    return add(blobOf(encode("Directory", { files, directories, symlinks })));
  };

  // Before version 2.2, servers read it from the command, and since then from the action.
  const platform = { properties: pairsOf(action.platform) };
  const command = encode("Command", {
    arguments: action.argv,
    environmentVariables: pairsOf(action.env),
    platform,
    workingDirectory: action.cwd,
    outputPaths: action.outputs?.toSorted(byBytes),
  });
  const encoded = encode("Action", {
    commandDigest: add(blobOf(command)),
    inputRootDigest: addFolder(action.inputs),
    timeout: action.timeoutSeconds ? { seconds: Math.ceil(action.timeoutSeconds) } : undefined,
    doNotCache: action.doNotCache,
    platform,
  });
  return { digest: add(blobOf(encoded)), blobs };
}

/** Puts `entry` at `path` in `root`, with the folders that lead there. */
export function place(root: Folder, path: readonly string[], entry: Entry): void {
  const [name = "", ...rest] = path;
  if (rest.length === 0) return void root.set(name, entry);
  if (!root.has(name)) root.set(name, new Map());
  place(root.get(name) as Folder, rest, entry);
}

function pairsOf(record: Readonly<Record<string, string>> = {}): Message<"Pair">[] {
  return Object.entries(record)
    .sort(([a], [b]) => byBytes(a, b))
    .map(([name, value]) => ({ name, value }));
}

/** The order that the API asks for. JavaScript's own compares UTF-16. */
function byBytes(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
