import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findLinker } from "../../dart/linker/index.ts";
import { codesignCall, requireCodesign } from "../../dart/signing.ts";
import type { Platform } from "../../remote/settings.ts";
import {
  aboutFile,
  type CompressionKind,
  estimateStartupMs,
  joinUniversal,
  readSnapshotFile,
  type SnapshotFile,
} from "../../snapshot/index.ts";
import type { RunTool } from "../../system/processes/tool.ts";
import { locate, replace } from "./library-files.ts";
import { payloadOf } from "./payload.ts";
import { compressSnapshot, linkTargetOf } from "./relink/link.ts";
import { planRelink } from "./relink/plan.ts";
import { checkKind, checkLoader, checkNotFlutterLinux, checkUuid } from "./relink/refusals.ts";
import {
  type CompressFacts,
  type CompressResult,
  notSmaller,
  signatureSize,
  sizeOf,
  summarize,
  unsignedSize,
} from "./report.ts";

export interface CompressRequest {
  /** A library, or a `.framework` folder. */
  readonly input: string;
  /** May be the input. It is replaced in one step, and only once all else has succeeded. */
  readonly output: string;
  /** Default: `fast`. */
  readonly compression?: CompressionKind;
  /** Go on even if the code must move, after which the dSYM no longer fits. */
  readonly allowNewUuid?: boolean;
  /** Stops the encoder. */
  readonly signal?: AbortSignal;
  /** An identity to sign a Mach-O output with, or `-` for an ad hoc signature. */
  readonly sign?: string;
  /** The caller knows that the system's loader will load it, so the snapshot is not searched for signs of another. */
  readonly systemLoader?: boolean;
  /** Where the tools run. By default, a temporary folder. */
  readonly workDir?: string;
  /** Where to look for tools. By default, this process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** @internal The Mac whose Xcode links, if this machine has no linker. */
  readonly worker?: Platform;
}

export async function compressFile(request: CompressRequest, run: RunTool): Promise<CompressResult> {
  const paths = await locate(request.input, request.output);
  return aboutFile(request.input, async () => {
    const input = readSnapshotFile(await readFile(paths.library));
    for (const snapshot of input.snapshots) {
      checkLoader(snapshot);
      checkKind(snapshot, request.compression);
      if (!request.systemLoader && !snapshot.compression) checkNotFlutterLinux(snapshot);
    }
    const sign = signer(input, request, run);
    const before = sizeOf(input.bytes);
    const relinked = input.snapshots.every(({ compression }) => compression)
      ? undefined
      : await relink(input, request, run);
    const isSmaller = relinked !== undefined && unsignedSize(relinked) < unsignedSize(input);
    const output = isSmaller ? relinked : input;
    if (!request.allowNewUuid) checkUuid(input, output);
    const unsigned = output.snapshots.some(({ binary }) => binary.apple?.signed === false);
    const written = await replace(paths, isSmaller ? output.bytes : undefined, unsigned ? sign : undefined);
    const stored = output.snapshots.flatMap(({ compression }) => compression ?? []);
    const facts: CompressFacts = {
      status: isSmaller ? "compressed" : relinked ? "not-smaller" : "already-compressed",
      mustSign: unsigned && !sign,
      before: await before,
      after: await (written ? sizeOf(written) : before),
      unevictableBytes: Math.max(0, ...stored.map(({ inflatedSize }) => inflatedSize)),
      compression: stored[0]?.kind,
      startupMs: Math.max(
        0,
        ...stored.map(({ inflatedSize, kind }) => estimateStartupMs(inflatedSize, kind)),
      ),
    };
    const diagnostics = relinked && !isSmaller ? [notSmaller(input, relinked)] : [];
    return { ...facts, summary: summarize(facts, signatureSize(input)), diagnostics };
  });
}

async function relink(input: SnapshotFile, request: CompressRequest, run: RunTool): Promise<SnapshotFile> {
  const { compression: kind = "fast" } = request;
  // Whatever can be refused is refused before any slow work starts.
  const jobs: ((workDir: string) => Promise<Uint8Array>)[] = [];
  for (const snapshot of input.snapshots) {
    if (snapshot.compression) {
      jobs.push(async () => snapshot.binary.bytes);
      continue;
    }
    const plan = planRelink(snapshot);
    const linker = await findLinker(linkTargetOf(snapshot), run, request.env, request.worker);
    jobs.push(async (workDir) => {
      const payload = await payloadOf(plan.data.bytes, kind, request.signal);
      return compressSnapshot(plan, { kind, payload }, linker, workDir, run);
    });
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
  const command = requireCodesign(env, {
    code: "compress-cannot-sign",
    hint: "Compress without signing, and sign the output on a Mac.",
  });
  return (path) => run(codesignCall(command, identity, path));
}
