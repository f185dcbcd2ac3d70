import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { findConfigFile } from "../../config/load.ts";
import type { Registry } from "../../config/plugins.ts";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { registry } from "../../plugins/registry.ts";
import { type PackageConfig, packageConfigPath, readPackageConfig } from "../../project/package-config.ts";
import { findUp, isFile } from "../../project/paths.ts";
import { findProject, type Project } from "../../project/project.ts";
import { hostTargetName, targetsFor } from "../../targets/index.ts";
import type { Mode } from "../../targets/target.ts";
import type { FrontendArguments } from "../../toolchain/frontend-server/arguments.ts";
import { ResidentJournal, ResidentSession } from "../run/resident-session.ts";

/** The caller does the work of these built-ins itself, so not even their `run` taps may act. */
const CALLERS_STAGES = [
  "flutter",
  "native-assets",
  "tfa",
  "aot",
  "compress",
  "package",
  "assets",
  "bytecode",
  "vm",
  "size",
];

const transformsOnly: Registry = Object.fromEntries(
  Object.entries(registry).map(([name, builtIn]) => [
    name,
    CALLERS_STAGES.includes(name) ? { ...builtIn, enabled: () => false } : builtIn,
  ]),
);

/** Loads the config and plugins of the project that the caller is compiling. Nothing is resolved or generated. */
export async function openProject(
  args: FrontendArguments,
  entry: string | undefined,
): Promise<ResidentSession> {
  const given = args.value("packages");
  const givenPackages =
    given === undefined ? undefined : readPackageConfig(toPath(given, args, undefined) ?? given);
  const project = projectOf(entry === undefined ? undefined : toPath(entry, args, givenPackages));
  const packages = givenPackages ?? readPackageConfig(packageConfigPath(project));

  const { defines } = args;
  const optimized = args.has("aot") || defines["dart.vm.product"] === "true";
  const mode: Mode =
    project.flutter && defines["dart.vm.profile"] === "true" ? "profile" : optimized ? "release" : "debug";
  // One kernel serves every CPU, and a debug one every system too.
  const os = args.value("target-os");
  const candidates = targetsFor(project.flutter).filter(({ formats }) => formats[mode]);
  const target =
    candidates.find((candidate) => (os ? candidate.os === os : candidate.name === hostTargetName)) ??
    candidates[0];
  const config = process.env.DART_BUILD_CONFIG || findConfigFile(project.root);
  const options = {
    mode,
    defines,
    config: config ?? (false as const),
    targets: target && [target.name],
    format: target?.formats[mode]?.[0],
  };
  return ResidentSession.open(options, transformsOnly, new ResidentJournal(undefined), { project, packages });
}

/** The package of the working folder, unless the entry point is in another. `flutter test` writes its own to a temporary folder. */
function projectOf(entry: string | undefined): Project {
  const root = (entry && findUp("pubspec.yaml", dirname(entry))) ?? findUp("pubspec.yaml", process.cwd());
  const anchor = root ? join(root, "pubspec.yaml") : entry;
  if (anchor === undefined || !isFile(anchor)) {
    throw new UsageError({
      code: "project-not-found",
      message: `There is no pubspec.yaml in ${process.cwd()} or above it, and no Dart file to compile.`,
      hint: "Start the compiler inside a Dart package.",
    });
  }
  const project = findProject(process.cwd(), anchor);
  return { ...project, entry: entry ?? project.entry };
}

/** What the compiler takes for a file: a path, or a `file:`, `package:` or multi-root URI. */
function toPath(
  uri: string,
  args: FrontendArguments,
  packages: PackageConfig | undefined,
): string | undefined {
  const [, scheme, rest = ""] = /^([a-z][a-z\d+.-]+):\/*(.*)$/is.exec(uri) ?? [];
  if (scheme === undefined) return resolve(uri);
  if (scheme === "file") return fileURLToPath(uri);
  if (scheme === "package") return packages?.toPath(uri);
  const roots = args
    .values("filesystem-root")
    .map((root) => (root.startsWith("file:") ? fileURLToPath(root) : resolve(root)));
  return roots.map((root) => join(root, decodeURIComponent(rest))).find(isFile);
}
