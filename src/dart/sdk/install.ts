import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import coerce from "semver/functions/coerce.js";
import { BuildError, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { renameWhenFree } from "../../system/files/in-use.ts";
import { isFile } from "../../system/files/paths.ts";
import { findOnPath } from "../../system/processes/environment.ts";
import { runTool } from "../../system/processes/tool.ts";
import { latestRelease, unpackOfficialArchive } from "./archive.ts";
import { installedSdksDir, isDartSdk } from "./dart-sdk.ts";

/** Installed if no version is named and the latest cannot be had. Both conda-forge and the official archive have it. */
const FALLBACK_VERSION = "3.12.1";

export interface InstallRequest {
  /** Default: the latest stable release. */
  readonly version: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal;
  /** Told what is coming from where, before each wait. */
  onStart(version: string, source: string): void;
}

export interface Installation {
  readonly version: string;
  readonly root: string;
  /** False if it was there already. */
  readonly installed: boolean;
}

/** Unpacks one version into an empty folder, and gives the SDK's root. */
interface Source {
  readonly name: string;
  unpack(version: string, dir: string): Promise<string>;
}

/** Puts a Dart SDK in the user's cache, unless it is there. It arrives by a rename, so it is whole or absent. */
export async function installDartSdk(request: InstallRequest): Promise<Installation> {
  const { version: named, env, signal } = request;
  if (named !== undefined && coerce(named)?.version !== named) {
    throw new UsageError({
      code: "sdk-version-invalid",
      message: `"${named}" is not the version of a stable Dart release.`,
      hint: `Give all three numbers, as in ${FALLBACK_VERSION}.`,
    });
  }
  const mirror = env.DART_BUILD_SDK_MIRROR || undefined;
  const latest = named ?? (await latestRelease({ mirror, env, signal })) ?? FALLBACK_VERSION;
  const failures: BuildError[] = [];
  for (const version of new Set([latest, named ?? FALLBACK_VERSION])) {
    const root = join(installedSdksDir(), version);
    if (isDartSdk(root)) {
      addVersionFile(root, version);
      return { version, root, installed: false };
    }
    for (const source of sourcesFor(request, mirror)) {
      request.onStart(version, source.name);
      try {
        await installFrom(source, version, root);
        return { version, root, installed: true };
      } catch (error) {
        if (signal.aborted || !(error instanceof BuildError)) throw error;
        failures.push(error);
      }
    }
  }
  throw new BuildError({
    code: "sdk-install-failed",
    message: failures.map(({ diagnostic }) => diagnostic.message).join("\n"),
    hint: failures.at(-1)?.diagnostic.hint,
  });
}

async function installFrom(source: Source, version: string, root: string): Promise<void> {
  mkdirSync(installedSdksDir(), { recursive: true });
  const scratch = mkdtempSync(join(installedSdksDir(), ".installing-"));
  try {
    const unpacked = await source.unpack(version, scratch);
    if (!isDartSdk(unpacked)) {
      throw new BuildError({
        code: "sdk-install-failed",
        message: `What arrived for Dart ${version} from ${source.name} lacks the compilers that dart-build runs.`,
        hint: "Install Dart 3.3 or later.",
      });
    }
    addVersionFile(unpacked, version);
    // Another install may have finished meanwhile. Anything else in the way is a damaged copy.
    if (isDartSdk(root)) return;
    rmSync(root, { recursive: true, force: true });
    renameWhenFree(unpacked, root);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** conda-forge leaves it out, and the analyzer, and so nearly every code generator, cannot start without it. */
function addVersionFile(root: string, version: string): void {
  if (!isFile(join(root, "version"))) writeFileSync(join(root, "version"), `${version}\n`);
}

/** In the order in which they are tried. A mirror is the only one, since whoever names it wants nothing from elsewhere. */
function sourcesFor({ env, signal }: InstallRequest, mirror: string | undefined): Source[] {
  const archive: Source = {
    name: "the official archive",
    unpack: (version, dir) => unpackOfficialArchive({ version, mirror, env, signal }, dir),
  };
  const [conda] = ["micromamba", "mamba", "conda"].flatMap((name) => findOnPath(name, env) ?? []);
  if (mirror || !conda) return [archive];

  async function unpack(command: string, version: string, dir: string): Promise<string> {
    const prefix = join(dir, "sdk");
    const channel = ["--override-channels", "--channel", "conda-forge"];
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, `dart-sdk==${version}`];
    const call = { tool: "conda", command, args, env, spawnsChildren: true, allowFailure: true };
    const { exitCode, stdout, stderr } = await runTool(call, signal);
    // On Windows, conda puts programs under Library.
    if (exitCode === 0) return [join(prefix, "Library")].find(isDartSdk) ?? prefix;
    throw new BuildError({
      code: "sdk-install-failed",
      message: `${command} could not install Dart ${version}.\n${stderr.trim() || stdout.trim()}`,
    });
  }
  return [{ name: "conda-forge", unpack: (version, dir) => unpack(conda, version, dir) }, archive];
}
