import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { BuildOptions } from "../../builds.ts";
import { type PackageConfig, readPackageConfig } from "../../dart/project/package-config.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { FrontendArguments } from "../../plugins/frontend/index.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { findUp, isFile } from "../../system/files/paths.ts";
import { hostTargetName, targetsFor } from "../../targets/index.ts";
import type { Mode } from "../../targets/target.ts";
import { namedPlatform, targetOf } from "../platforms.ts";
import { isOwnDefine, PLATFORM_DEFINE, readStamp, STAMP } from "../starter.ts";
import { resolvePathOrUri, SIDE_OUTPUTS } from "../whole-program.ts";

/** The caller does the work of these built-ins itself, so not even their `run` taps may act. */
export const CALLERS_STAGES: readonly string[] = [
  "flutter",
  "native-assets",
  "aot",
  "compress",
  "package",
  "assets",
  "bytecode",
  "size",
];

/** The entry point that `flutter test` writes for each suite. */
const TEST_LISTENER = /[/\\]flutter_test_listener\.[^/\\]+[/\\]listener\.dart$/;

/** The system that the caller compiles for, if its arguments say. */
export function platformIn(args: FrontendArguments): string | undefined {
  const { defines } = args;
  return (
    args.value("target-os") ?? readStamp(defines[STAMP])?.platform ?? namedPlatform(defines[PLATFORM_DEFINE])
  );
}

/** The builder's options for a caller's command line and its first entry point. */
export function builderOptions(
  args: FrontendArguments,
  entryUri: string | undefined,
  os: string | undefined = platformIn(args),
): BuildOptions {
  const entry = entryPath(args, entryUri);
  const project = projectOf(args, entry);
  if (!project && !(entry && isFile(entry))) {
    throw new UsageError({
      code: "project-not-found",
      message: `There is no pubspec.yaml in ${process.cwd()} or above it, and no Dart file to compile.`,
      hint: "Start the compiler inside a Dart package.",
    });
  }
  const flutter = project !== undefined && isInFlutterProject(project);
  const { defines } = args;
  const optimized = args.has("aot") || defines["dart.vm.product"] === "true";
  const mode: Mode =
    flutter && defines["dart.vm.profile"] === "true" ? "profile" : optimized ? "release" : "debug";
  const candidates = targetsFor(flutter).filter(({ formats }) => formats[mode]);
  const target =
    candidates.find(({ name }) => name === (os ? targetOf(os) : hostTargetName)) ??
    candidates.find((candidate) => candidate.os === os) ??
    candidates[0];
  return {
    pub: false,
    until: "kernel",
    project,
    entry: entry ?? join(project as string, "pubspec.yaml"),
    packageConfig: packageConfigOf(args),
    config: process.env.DART_BUILD_CONFIG || undefined,
    mode,
    flavor: defines.FLUTTER_APP_FLAVOR || undefined,
    defines,
    targets: target && [target.name],
    format: target?.formats[mode]?.[0],
    cache: SIDE_OUTPUTS.some((name) => args.has(name)) ? false : undefined,
    plugins: [...CALLERS_STAGES, ...(args.has("aot") ? [] : ["tfa"])].map((name) => [name, false]),
  };
}

/** Flutter starts its compiler in the app's folder, wherever the entry point is. Any other caller means the entry point's package. */
function projectOf(args: FrontendArguments, entry: string | undefined): string | undefined {
  const here = findUp("pubspec.yaml", process.cwd());
  const isForFlutter = ["flutter", "dartdevc"].includes(args.value("target") ?? "");
  if (here && isForFlutter && isInFlutterProject(here)) return here;
  return (entry && findUp("pubspec.yaml", dirname(entry))) ?? here;
}

export function isTestSuite(entry: string | undefined): boolean {
  return entry !== undefined && TEST_LISTENER.test(entry);
}

/** A new stamp is no reason to compile from scratch. */
export function withoutOwnDefines(args: FrontendArguments): FrontendArguments {
  return FrontendArguments.parse(
    args.words.filter((word) => !isOwnDefine(/^-D([^=]*)/.exec(word)?.[1] ?? "")),
  );
}

export function entryPath(args: FrontendArguments, uri: string | undefined): string | undefined {
  const file = packageConfigOf(args);
  return uri === undefined
    ? undefined
    : toPath(uri, args, file === undefined ? undefined : readPackageConfig(file));
}

function packageConfigOf(args: FrontendArguments): string | undefined {
  const given = args.value("packages");
  return given && (toPath(given, args, undefined) ?? given);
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
  return args
    .values("filesystem-root")
    .map((root) => join(resolvePathOrUri(root), decodeURIComponent(rest)))
    .find(isFile);
}
