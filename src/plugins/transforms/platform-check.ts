import { readFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type HashedFile, hashFile } from "../../system/digest.ts";

interface Verdict {
  /** Why the SDK's kernels cannot be edited safely. */
  readonly mismatch: string | null;
  /** Set if the SDK's format is newer than the known ones, and was read in the layout of the newest. */
  readonly trial: { readonly version: number; readonly readAs: number } | null;
}

/** A front end that has not finished by then is really compiling. */
const HEAD_START_MS = 1000;

const started = new WeakMap<Build, { readonly digest: string; readonly verdict: Promise<Verdict> }>();

/** The known facts are about the VM's libraries, so the SDK's file of those stands in for a platform of the web. */
function standIn({ target, sdks }: Build): string | undefined {
  return target.embedder === "browser" ? sdks.dart.platform(true) : undefined;
}

/** The check takes about a second, so it is made while this process waits for a long compile. */
export function checkPlatformWhileWaiting(build: Build): void {
  const check = async (): Promise<unknown> =>
    started.has(build) ||
    verdictOn(hashFile(standIn(build) ?? build.target.kernel(build.sdks, build.mode).platform), build);
  // The kernel may turn out to have another platform, so this file is not tracked. `checkPlatform` reports what matters.
  const timer = setTimeout(() => check().catch(() => undefined), HEAD_START_MS);
  build.defer(() => clearTimeout(timer));
}

function verdictOn(platform: HashedFile, build: Build): Promise<Verdict> {
  const known = started.get(build);
  if (known?.digest === platform.digest) return known.verdict;
  const verdict = build.step({
    name: "platform-check",
    quiet: true,
    inputs: { "the platform libraries": platform },
    run: () => examine(readFileSync(platform.path)),
  });
  started.set(build, { digest: platform.digest, verdict });
  return verdict;
}

/** Refuses an SDK whose own platform file dart-build does not understand. The answer is cached. */
export async function checkPlatform(own: HashedFile, build: Build): Promise<void> {
  const other = standIn(build);
  const platform = other ? build.file(other) : own;
  const { mismatch, trial } = await verdictOn(platform, build);
  if (mismatch === null && trial === null) return;
  const dart = `Dart ${await build.dartVersion()}`;
  if (trial === null) {
    throw new BuildError({
      code: "kernel-sdk-mismatch",
      message: `Transforms cannot run safely with ${dart}: dart-build does not understand its platform file, ${platform.path}.\n${mismatch}`,
      hint: "Update dart-build, or use another release of the SDK; if this one is damaged, install it again. Builds without transforms work as they are.",
    });
  }
  if (mismatch === null) {
    return build.report({
      code: "kernel-format-newer",
      severity: "info",
      message: `${dart} writes kernel format ${trial.version}, which is new to dart-build; its platform file passes the checks for format ${trial.readAs}, so transforms use that layout.`,
    });
  }
  const plugins = [...new Set(build.transforms.map(({ plugin }) => plugin))].join(", ");
  throw new BuildError({
    code: "kernel-format-unsupported",
    message: `The transforms (${plugins}) cannot run with ${dart}. Its kernel format ${trial.version} is not supported, and its platform file does not pass the checks for format ${trial.readAs}.\n${mismatch}`,
    hint: "Update dart-build, or use an older SDK. Builds without transforms work with any SDK.",
  });
}

async function examine(bytes: Buffer): Promise<Verdict> {
  const { formatOf, isKernel } = await import("../../kernel/binary/container.ts");
  const { formats, isNewerFormat, newestFormat } = await import("../../kernel/schema/formats.ts");
  const { platformMismatch } = await import("../../kernel/binary/self-check.ts");
  const version = formatOf(bytes);
  const trial = isNewerFormat(version) ? { version, readAs: newestFormat.version } : null;
  // An older format, or a prerelease's, is refused when the kernel is read.
  if (isKernel(bytes) && !trial && !formats.has(version)) return { mismatch: null, trial };
  return { mismatch: platformMismatch(bytes) ?? null, trial };
}
