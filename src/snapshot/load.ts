import { readFile, realpath, stat } from "node:fs/promises";
import { basename, extname, join, resolve } from "node:path";
import { BuildError, UsageError } from "../system/diagnostics/diagnostic.ts";
import { readSnapshotFile, type SnapshotFile } from "./snapshot.ts";

/** The most that Node reads at once. */
const MAX_FILE_SIZE = 2 ** 31 - 1;

/** Folders that have the framework somewhere inside. */
const CONTAINERS: Readonly<Record<string, string>> = {
  ".xcframework": "Pass the framework inside it: ios-arm64/App.framework. The simulator's has no snapshot.",
  ".app": "Pass the App.framework in its Frameworks folder.",
  ".xcarchive": "Pass the App.framework in the Frameworks folder of the app under Products/Applications.",
};

/** The real path of a file, or of the binary inside a `.framework` folder. */
export async function binaryPath(path: string): Promise<string> {
  const refuse = (why: string, cause?: unknown): UsageError =>
    new UsageError({
      code: "binary-unreadable",
      message: `Cannot read ${path}: ${why}.`,
      hint: CONTAINERS[extname(path)] ?? "Pass a library, an executable or a .framework folder.",
      cause,
    });
  const inspect = (file: string, missing: string): ReturnType<typeof stat> =>
    stat(file).catch((cause: NodeJS.ErrnoException) => {
      throw refuse(cause.code === "ENOENT" ? missing : cause.message, cause);
    });

  let file = resolve(path);
  let stats = await inspect(file, "there is no such file");
  if (stats.isDirectory() && file.endsWith(".framework")) {
    const name = basename(file, ".framework");
    // A renamed copy of Flutter's framework still calls its binary App.
    const named = await stat(join(file, name)).catch(() => undefined);
    file = join(file, named ? name : "App");
    stats = await inspect(file, `the framework has no binary named ${name}`);
  }
  if (!stats?.isFile()) throw refuse(stats?.isDirectory() ? "it is a folder" : "it is not a regular file");
  if (stats.size > MAX_FILE_SIZE) throw refuse("it is larger than 2 GB");
  return realpath(file);
}

/** Reads a library, an executable or a `.framework` folder from disk. Its diagnostics name the file. */
export async function loadSnapshotFile(path: string): Promise<SnapshotFile> {
  const bytes = await readFile(await binaryPath(path));
  return about(path, async () => readSnapshotFile(bytes));
}

/** Runs `work`, and says of a diagnostic with no place that it is about `file`. */
export async function about<T>(file: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof BuildError) || error.constructor !== BuildError) throw error;
    throw new BuildError({ location: { file }, ...error.diagnostic });
  }
}
