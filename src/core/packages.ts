import { join } from "node:path";
import { SKIPPED_IN_DRY_RUN } from "../cache/steps/step.ts";
import { PackageConfig, packageConfigPath, readPackageConfig } from "../dart/project/package-config.ts";
import { watchLockfile } from "../dart/pub/lockfile.ts";
import {
  digestFiles,
  lockfilePath,
  Resolution,
  resolutionInputs,
  type SdkVersions,
} from "../dart/pub/resolution.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { withLock } from "../system/files/lock.ts";
import { isFile } from "../system/files/paths.ts";
import type { Tool, ToolResult } from "../system/processes/tool.ts";
import type { Build } from "./build.ts";

/** The project's packages, after `pub get` if its answer could have changed. */
export async function resolvePackages(build: Build): Promise<PackageConfig> {
  const { project, options, signal } = build;
  if (!project.pubspec) return readPackageConfig(packageConfigPath(project));
  const sdks = await sdkVersions(build);
  const found = new Resolution(project, sdks);
  const verdict = found.judge();
  if (found.packages && verdict === "current") {
    if (!options.dryRun) found.remember();
    return found.packages;
  }
  if (options.dryRun) {
    if (verdict === "stale") await pubGet(build, found.packages);
    return readPackageConfig(packageConfigPath(project));
  }
  const lock = join(project.workspaceRoot, ".dart_tool", "dart_build", "pub.lock");
  return withLock(lock, signal, () => resolveAlone(build, sdks));
}

async function sdkVersions(build: Build): Promise<SdkVersions> {
  const { flutter } = build.sdks;
  const dart = await build.dartVersion().catch((error: unknown) => {
    if (error === SKIPPED_IN_DRY_RUN) return undefined;
    throw error;
  });
  return { dart, flutter: flutter && { root: flutter.root, version: flutter.version } };
}

async function resolveAlone(build: Build, sdks: SdkVersions): Promise<PackageConfig> {
  const { project } = build;
  // Another build may have run pub while this one waited.
  const before = new Resolution(project, sdks);
  const { packages } = before;
  const verdict = before.judge();
  const pubspecs = resolutionInputs(project, packages ?? new PackageConfig(undefined, [])).filter(
    (file) => file !== lockfilePath(project),
  );
  const digest = digestFiles(pubspecs);

  const holds =
    verdict === "current" || (verdict === "doubtful" && packages && (await confirm(build, packages)));
  if (!holds) {
    const lockfileChange = watchLockfile(lockfilePath(project));
    try {
      await pubGet(build, packages);
    } catch (error) {
      before.distrust();
      throw error;
    } finally {
      const warning = lockfileChange();
      if (warning) build.report(warning);
    }
  }
  const after = new Resolution(project, sdks);
  // Pub may have missed an edit that was saved while it ran.
  if (digestFiles(pubspecs) === digest) after.remember();
  else after.distrust();
  return after.packages ?? readPackageConfig(packageConfigPath(project));
}

/** Asks pub whether these packages are still its answer, in a way that needs no network and changes no lock file. */
function confirm(build: Build, { origin }: PackageConfig): Promise<boolean> {
  const { project, sdks } = build;
  const config = [packageConfigPath(project)];
  return build.step({
    name: "check packages",
    cache: false,
    quiet: true,
    async run(step) {
      const digest = digestFiles(config);
      const { exitCode } = await step.exec({
        ...sdks.dart.dart,
        args: ["pub", "get", "--no-example", "--offline", "--enforce-lockfile"],
        cwd: project.root,
        env: { FLUTTER_ROOT: origin.flutterRoot, ...(origin.pubCache && { PUB_CACHE: origin.pubCache }) },
        allowFailure: true,
      });
      return exitCode === 0 && digestFiles(config) === digest;
    },
  });
}

async function pubGet(build: Build, previous: PackageConfig | undefined): Promise<void> {
  const { project, options, sdks } = build;
  const pub: Tool = sdks.flutter
    ? {
        tool: "flutter",
        command: sdks.flutter.executable,
        launchArgs: ["--suppress-analytics", "--no-version-check"],
        spawnsChildren: true,
      }
    : sdks.dart.dart;
  // A plain Dart package can share a workspace with Flutter's, which pub resolves only with that SDK.
  const flutterRoot = sdks.flutter?.root ?? options.flutterSdk ?? previous?.origin.flutterRoot;
  const flags = [
    options.offline ? "--offline" : [],
    options.enforceLockfile ? "--enforce-lockfile" : [],
  ].flat();
  await build.step({
    name: "pub get",
    cache: false,
    supportsDryRun: true,
    async run(step) {
      const result = await step.exec({
        ...pub,
        args: ["pub", "get", "--no-example", ...flags],
        cwd: project.root,
        env: flutterRoot ? { FLUTTER_ROOT: flutterRoot } : {},
        allowFailure: true,
      });
      if (result.exitCode !== 0) throw pubFailed(build, pub, result);
    },
  });
}

function pubFailed({ project, options }: Build, { tool }: Tool, { stdout, stderr }: ToolResult): BuildError {
  if (options.enforceLockfile && /Unable to satisfy|enforce-lockfile` without/.test(stderr + stdout)) {
    const file = lockfilePath(project);
    // Pub marks each package that it would add, remove or change.
    const changes = stdout.match(/^[-+<>*~] .*/gm) ?? [];
    return new BuildError({
      code: "lockfile-outdated",
      message: isFile(file)
        ? [
            "pubspec.lock does not fit the pubspecs, and --enforce-lockfile forbids changing it.",
            ...changes,
          ].join("\n")
        : "There is no pubspec.lock, and --enforce-lockfile forbids making one.",
      hint: `Run "${tool} pub get", and commit pubspec.lock.`,
      location: { file: isFile(file) ? file : join(project.root, "pubspec.yaml") },
    });
  }
  return new BuildError({
    code: "pub-get-failed",
    message: `"${tool} pub get" failed.\n${stderr.trim() || stdout.trim()}`,
    hint: options.offline
      ? "With --offline, every package must be in the pub cache already."
      : "Correct the pubspec or, without a network, pass --offline.",
    location: project.pubspec && { file: project.pubspec.file },
  });
}
