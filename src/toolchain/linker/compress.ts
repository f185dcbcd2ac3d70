import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { deflateRaw } from "node:zlib";
import prettyBytes from "pretty-bytes";
import { type Diagnostic, MissingToolError } from "../../diagnostics/diagnostic.ts";
import { planRelink } from "../../snapshot/compression/plan.ts";
import { checkLoader, checkNotFlutterLinux } from "../../snapshot/compression/refusals.ts";
import { joinUniversal, readSnapshotFile, type Snapshot, type SnapshotFile } from "../../snapshot/index.ts";
import { about } from "../../snapshot/load.ts";
import { compressSnapshot, linkTargetOf } from "./compress-snapshot.ts";
import { findLinker } from "./find.ts";
import { locate, replace } from "./library-files.ts";
import type { RunTool } from "./linker.ts";
import { type Environment, findOnPath } from "./programs.ts";

export interface CompressRequest {
  /** A library, or a `.framework` folder. */
  readonly input: string;
  /** May be the input. It is replaced in one step, and only once all else has succeeded. */
  readonly output: string;
  /** An identity to sign a Mach-O output with, or `-` for an ad hoc signature. */
  readonly sign?: string;
  /** The caller knows that the system's loader will load it, so the snapshot is not searched for signs of another. */
  readonly systemLoader?: boolean;
  /** Where the tools run. By default, a temporary folder. */
  readonly workDir?: string;
  /** Where to look for tools. By default, this process's environment. */
  readonly env?: Environment;
}

/** Of the library alone, also when it is in a framework. */
export interface LibrarySize {
  readonly bytes: number;
  /** Deflated as in a zip archive, which is about what a download costs. */
  readonly zippedBytes: number;
}

export interface CompressResult {
  /** Unless it is `compressed`, the output is a copy of the input. */
  readonly status: "compressed" | "already-compressed" | "not-smaller";
  /** The output is a Mach-O file that has no signature. */
  readonly mustSign: boolean;
  readonly before: LibrarySize;
  readonly after: LibrarySize;
  /** The inflated data, which the system can no longer drop and read again. For a universal file, the largest. */
  readonly unevictableBytes: number;
  readonly diagnostics: readonly Diagnostic[];
}

/** Compresses the data of a library built anywhere. Needs a linker for its format, and no Dart SDK. */
export async function compressFile(request: CompressRequest, run: RunTool): Promise<CompressResult> {
  const paths = await locate(request.input, request.output);
  return about(request.input, async () => {
    const input = readSnapshotFile(await readFile(paths.library));
    for (const snapshot of input.snapshots) {
      checkLoader(snapshot);
      if (!request.systemLoader && !snapshot.compression) checkNotFlutterLinux(snapshot);
    }
    const sign = signer(input, request, run);
    const before = sizeOf(input.bytes);
    const relinked = input.snapshots.every(({ compression }) => compression)
      ? undefined
      : await relink(input, request, run);
    const isSmaller = relinked !== undefined && unsignedSize(relinked) < unsignedSize(input);
    const output = isSmaller ? relinked : input;
    const unsigned = output.snapshots.some(({ binary }) => binary.apple?.signed === false);
    const written = await replace(paths, isSmaller ? output.bytes : undefined, unsigned ? sign : undefined);
    return {
      status: isSmaller ? "compressed" : relinked ? "not-smaller" : "already-compressed",
      mustSign: unsigned && !sign,
      before: await before,
      after: await (written ? sizeOf(written) : before),
      unevictableBytes: Math.max(
        ...output.snapshots.map(({ compression }) => compression?.inflatedSize ?? 0),
      ),
      diagnostics: isSmaller ? movedCode(input, output) : relinked ? [notSmaller(input, relinked)] : [],
    };
  });
}

async function relink(input: SnapshotFile, request: CompressRequest, run: RunTool): Promise<SnapshotFile> {
  // Whatever can be refused is refused before any slow work starts.
  const jobs: ((workDir: string) => Promise<Uint8Array>)[] = [];
  for (const snapshot of input.snapshots) {
    if (snapshot.compression) {
      jobs.push(async () => snapshot.binary.bytes);
      continue;
    }
    const plan = planRelink(snapshot);
    const linker = await findLinker(linkTargetOf(snapshot), run, request.env);
    jobs.push((workDir) => compressSnapshot(plan, linker, workDir, run));
  }
  const scratch = request.workDir ?? (await mkdtemp(join(tmpdir(), "dart-build-compress-")));
  try {
    const slices: Uint8Array[] = [];
    for (const job of jobs) slices.push(await job(join(scratch, `${slices.length}`)));
    return readSnapshotFile(input.universal ? joinUniversal(slices) : (slices[0] as Uint8Array));
  } finally {
    if (!request.workDir) await rm(scratch, { recursive: true, force: true });
  }
}

function signer(
  { snapshots: [{ format }] }: SnapshotFile,
  { sign: identity, env = process.env }: CompressRequest,
  run: RunTool,
): ((path: string) => Promise<unknown>) | undefined {
  if (identity === undefined || format !== "macho") return undefined;
  const command = findOnPath("codesign", env);
  if (!command) {
    throw new MissingToolError({
      code: "compress-cannot-sign",
      message: "Signing needs Apple's codesign, which was not found.",
      hint: "Compress without signing, and sign the output on a Mac.",
    });
  }
  return (path) => run({ tool: "codesign", command, args: ["--force", "--sign", identity, path] });
}

async function sizeOf(bytes: Uint8Array): Promise<LibrarySize> {
  return { bytes: bytes.length, zippedBytes: (await promisify(deflateRaw)(bytes)).length };
}

/** Losing a signature that must be made again is no saving. */
function unsignedSize({ bytes, snapshots }: SnapshotFile): number {
  const signatures = snapshots.flatMap(({ binary }) =>
    binary.sections.filter(({ kind }) => kind === "signature"),
  );
  return signatures.reduce((size, { fileSize }) => size - fileSize, bytes.length);
}

function notSmaller(input: SnapshotFile, relinked: SnapshotFile): Diagnostic {
  return {
    code: "compress-not-smaller",
    severity: "warning",
    message:
      `Compressing would add ${prettyBytes(unsignedSize(relinked) - unsignedSize(input))} to the library, ` +
      "so it was left as it was.",
    hint: "Turn compression off for this build.",
  };
}

function movedCode(input: SnapshotFile, output: SnapshotFile): Diagnostic[] {
  const changed = ({ buildId }: Snapshot, index: number): boolean =>
    buildId !== undefined && buildId !== output.snapshots[index]?.buildId;
  return input.snapshots.filter(changed).map(({ cpu }) => ({
    code: "compress-new-uuid",
    severity: "warning",
    message:
      `The ${cpu} code had to move to make room for the loader, so the library has a new UUID and its dSYM no longer fits. ` +
      "Dart's own stack traces still resolve.",
    hint: "Compress before running dsymutil and strip, as `dart-build release --compress` does, or link with `-headerpad 0x4000`.",
  }));
}
