import { join } from "node:path";
import type { Build } from "../contract/build.ts";
import { BuildError } from "../diagnostics/diagnostic.ts";
import { withLock } from "../files/lock.ts";
import { type PackageConfig, packageConfigPath, readPackageConfig } from "../project/package-config.ts";
import type { Tool } from "../toolchain/process.ts";
import { markResolved, readResolvedPackages } from "./resolution.ts";

/** The project's packages, after `pub get` if they are missing or stale. */
export async function resolvePackages(build: Build): Promise<PackageConfig> {
  const { project, options, signal } = build;
  const lock = join(project.workspaceRoot, ".dart_tool", "dart_build", "pub.lock");
  const resolved = readResolvedPackages(project);
  if (resolved) return resolved;
  if (options.dryRun) return pubGet(build);
  // Another build may have run it while this one waited.
  return withLock(lock, signal, () => readResolvedPackages(project) ?? pubGet(build));
}

async function pubGet(build: Build): Promise<PackageConfig> {
  const { project, options, sdks } = build;
  const pub: Tool = sdks.flutter
    ? {
        tool: "flutter",
        command: sdks.flutter.executable,
        launchArgs: ["--suppress-analytics", "--no-version-check"],
        spawnsChildren: true,
      }
    : sdks.dart.dart;
  await build.step({
    name: "pub get",
    cache: false,
    supportsDryRun: true,
    async run(step) {
      const args = ["pub", "get", "--no-example", ...(options.offline ? ["--offline"] : [])];
      const { exitCode, stderr, stdout } = await step.exec({
        ...pub,
        args,
        cwd: project.root,
        allowFailure: true,
      });
      if (exitCode === 0) return;
      throw new BuildError({
        code: "pub-get-failed",
        message: `"${pub.tool} pub get" failed.\n${stderr.trim() || stdout.trim()}`,
        hint: options.offline
          ? "With --offline, every package must be in the pub cache already."
          : "Correct the pubspec or, without a network, pass --offline.",
        location: project.pubspec && { file: project.pubspec.file },
      });
    },
  });
  const packages = readPackageConfig(packageConfigPath(project));
  if (!options.dryRun) markResolved(project, packages);
  return packages;
}
