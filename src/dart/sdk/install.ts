import { mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import coerce from "semver/functions/coerce.js";
import which from "which";
import { BuildError, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { runTool } from "../../system/processes/tool.ts";
import { unpackOfficialArchive } from "./archive.ts";
import { installedSdksDir, isDartSdk } from "./dart-sdk.ts";

/** The newest SDK whose kernel format the transforms can read. */
export const DEFAULT_SDK_VERSION = "3.12.1";

export interface InstallRequest {
  readonly version: string;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  /** Told where the SDK comes from, before the wait. */
  onStart(source: string): void;
}

/** Puts a Dart SDK in the user's cache, unless it is there. It arrives by a rename, so it is whole or absent. */
export async function installDartSdk(request: InstallRequest): Promise<{ root: string; installed: boolean }> {
  const { version } = request;
  if (coerce(version)?.version !== version) {
    throw new UsageError({
      code: "sdk-version-invalid",
      message: `"${version}" is not the version of a stable Dart release.`,
      hint: `Give all three numbers, as in ${DEFAULT_SDK_VERSION}.`,
    });
  }
  const root = join(installedSdksDir(), version);
  if (isDartSdk(root)) return { root, installed: false };

  mkdirSync(installedSdksDir(), { recursive: true });
  const scratch = mkdtempSync(join(installedSdksDir(), ".installing-"));
  try {
    const unpacked = await obtain(request, scratch);
    if (!isDartSdk(unpacked)) {
      throw new BuildError({
        code: "sdk-install-failed",
        message: `What arrived for Dart ${version} lacks the compilers that dart-build runs.`,
        hint: "Install Dart 3.3 or later.",
      });
    }
    // Another install may have finished meanwhile. Anything else in the way is a damaged copy.
    if (!isDartSdk(root)) {
      rmSync(root, { recursive: true, force: true });
      renameSync(unpacked, root);
    }
    return { root, installed: true };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function obtain({ version, env, signal, onStart }: InstallRequest, scratch: string): Promise<string> {
  const mirror = env.DART_BUILD_SDK_MIRROR || undefined;
  const [conda] = ["micromamba", "mamba", "conda"].flatMap(
    (name) => which.sync(name, { path: env.PATH ?? "", nothrow: true }) ?? [],
  );
  if (mirror || !conda) {
    onStart("the official archive");
    return unpackOfficialArchive({ version, mirror, env, signal }, scratch);
  }

  onStart("conda-forge");
  const prefix = join(scratch, "sdk");
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, `dart-sdk==${version}`];
  const call = { tool: "conda", command: conda, args, env, spawnsChildren: true, allowFailure: true };
  const { exitCode, stdout, stderr } = await runTool(call, signal);
  if (exitCode === 0) return prefix;
  throw new BuildError({
    code: "sdk-install-failed",
    message: `${conda} could not install Dart ${version}.\n${stderr.trim() || stdout.trim()}`,
    hint: "conda-forge lacks some versions and systems. With DART_BUILD_SDK_MIRROR set, the official archive is used.",
  });
}
