import { cp, mkdir, mkdtemp, readFile, realpath, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { binaryPath } from "../../snapshot/index.ts";
import { BuildError, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { Transaction } from "../../system/files/transaction.ts";
import { checkReplaceable } from "./destination.ts";

/** Where a library or framework is read and written. These are real paths, with no symbolic link. */
export interface LibraryPaths {
  readonly input: string;
  /** The input itself, or the binary inside it. */
  readonly library: string;
  readonly output: string;
}

export async function locate(inputPath: string, outputPath: string): Promise<LibraryPaths> {
  const library = await binaryPath(inputPath);
  const input = await realpath(inputPath);
  const output = await realpath(outputPath).catch(() => resolve(outputPath));
  const existing = await stat(output).catch(() => undefined);
  const refuse = (why: string, hint: string): UsageError =>
    new UsageError({ code: "compress-bad-output", message: `Cannot write ${outputPath}: ${why}.`, hint });

  if (library === input) {
    if (existing && !existing.isFile())
      throw refuse("it is not a regular file", "Give the path of the file to write.");
  } else if (!contains(input, library)) {
    throw refuse("the framework's binary is a link to a file outside it", "Pass that file instead.");
  } else if (output !== input && !output.endsWith(".framework")) {
    // This also keeps a slip from replacing a folder of the user's.
    throw refuse("the input is a framework", "Give a path that ends in .framework.");
  } else if (output !== input && (contains(input, output) || contains(output, input))) {
    throw refuse("one framework would be inside the other", "Give a path elsewhere.");
  }
  if (existing && output !== input) checkReplaceable(output, library === input ? undefined : input);
  return { input, library, output };
}

function contains(folder: string, path: string): boolean {
  return path.startsWith(join(folder, sep));
}

/**
 * Makes the output a copy of the input, with `bytes` as its library, and has `sign` sign it.
 * All of that happens beside the output, so a failure leaves both as they were.
 * Returns the library as it was written, if that is not as it was read.
 */
export async function replace(
  { input, library, output }: LibraryPaths,
  bytes: Uint8Array | undefined,
  sign: ((path: string) => Promise<unknown>) | undefined,
): Promise<Uint8Array | undefined> {
  if (!bytes && !sign && input === output) return undefined;
  let staging: string | undefined;
  try {
    await mkdir(dirname(output), { recursive: true });
    staging = await mkdtemp(join(dirname(output), ".dart-build-"));
    const copy = join(staging, "new", basename(output));
    const copiedLibrary = join(copy, relative(input, library));
    await cp(input, copy, { recursive: true, verbatimSymlinks: true });
    if (bytes) {
      await rm(copiedLibrary);
      await writeFile(copiedLibrary, bytes, { mode: (await stat(library)).mode });
      // It would describe a signature that is gone.
      if (library !== input)
        await rm(join(dirname(copiedLibrary), "_CodeSignature"), { recursive: true, force: true });
    }
    await sign?.(copy);
    const written = sign ? await readFile(copiedLibrary) : bytes;
    Transaction.run(staging, (transaction) => transaction.put(copy, output, "own"));
    return written;
  } catch (cause) {
    if (!(cause instanceof Error && "syscall" in cause)) throw cause;
    throw new BuildError({
      code: "compress-write-failed",
      message: `Cannot write ${output}: ${cause.message}.`,
      hint: "Check that its folder can be written to, and that the disk has room.",
      cause,
    });
  } finally {
    if (staging) await rm(staging, { recursive: true, force: true });
  }
}
