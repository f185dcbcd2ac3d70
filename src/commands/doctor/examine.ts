import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ResolvedOptions } from "../../config/options.ts";
import { findLinker, type LinkTarget } from "../../dart/linker/index.ts";
import { findProject, isInFlutterProject } from "../../dart/project/project.ts";
import { pathDependencies, readPubspec } from "../../dart/project/pubspec.ts";
import { type SdkVersions, unmetConstraints } from "../../dart/project/sdk-constraint.ts";
import { membersOf } from "../../dart/project/workspace.ts";
import { type DartSdk, dartSdkAt, findDartSdk, parseDartVersion } from "../../dart/sdk/dart-sdk.ts";
import { findFlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { platformMismatch } from "../../kernel/binary/self-check.ts";
import { splitComponents, supportedFormats } from "../../kernel/index.ts";
import { isNewerFormat, newestFormat } from "../../kernel/schema/formats.ts";
import { BuildError, type Diagnostic, type Problem } from "../../system/diagnostics/diagnostic.ts";
import { findUp, isFile } from "../../system/files/paths.ts";
import { hostCpu, hostOs } from "../../system/host.ts";
import { runTool } from "../../system/processes/tool.ts";
import { hostTargetName, targetsFor, withTools } from "../../targets/index.ts";
import type { Sdks, Target } from "../../targets/target.ts";
import { targetProblems } from "../../targets/tools.ts";
import { examinePlatforms, type PlatformFinding } from "./platforms.ts";

/** Something that either works here, or has problems whose hints are the fixes. */
export interface Finding {
  readonly name: string;
  readonly ok: boolean;
  /** The tools that do it. */
  readonly using?: string;
  readonly problems: readonly Problem[];
}

interface FoundSdk {
  readonly root: string;
  readonly version: string;
  readonly foundThrough: string;
}

export interface Examination {
  /** Whether the SDK that a build here needs was found. */
  readonly ok: boolean;
  readonly project?: string;
  readonly config?: string;
  readonly cacheDir: string;
  readonly dart?: FoundSdk & { readonly kernelFormat: number };
  readonly flutter?: FoundSdk;
  readonly targets: readonly Finding[];
  readonly features: readonly Finding[];
  /** Those of a Flutter app. */
  readonly platforms: readonly PlatformFinding[];
  readonly diagnostics: readonly Diagnostic[];
}

const APPLE = "compression for iOS and macOS";
const ANDROID = "compression for Android";

const SOURCES = { setting: "--dart-sdk, DART_SDK or the config", PATH: "PATH", "sdk install": "sdk install" };

/** Looks for everything as a build in `options.cwd` would. Outside a package, that is a Flutter app's if Flutter is there. */
export async function examine(options: ResolvedOptions): Promise<Examination> {
  const { env, entry, cwd } = options;
  const project = findUp("pubspec.yaml", entry ? dirname(entry) : cwd);
  const flutter = await attempt(() =>
    findFlutterSdk({ explicit: options.flutterSdk, projectRoot: project ?? cwd, env }),
  );
  const forFlutter = project ? isInFlutterProject(project) : !flutter.problem;
  const found = await attempt(async () => {
    if (forFlutter && flutter.problem) throw new BuildError(flutter.problem);
    if (forFlutter && flutter.value) return describeDart(dartSdkAt(flutter.value.dartSdkRoot), "Flutter");
    const { sdk, source } = findDartSdk(options.dartSdk, env);
    return describeDart(sdk, SOURCES[source]);
  });
  const dart = found.value;
  const sdks = dart && { dart: dartSdkAt(dart.root), flutter: forFlutter ? flutter.value : undefined };
  const unmet =
    project && dart
      ? constraintProblems(project, { dart: dart.version, flutter: sdks?.flutter?.version })
      : [];
  const isPlainDart = project !== undefined && !forFlutter;
  const targets = targetsFor(forFlutter, sdks?.dart.cpu).filter(
    // Flutter's own tool builds an app for the web.
    (target) => (forFlutter ? target.embedder !== "browser" : !isPlainDart || isOwn(target, options)),
  );
  const transforms = dart && examineTransforms(dart);
  const compression = await examineCompression(targets, env);
  const [apple, android] = [APPLE, ANDROID].map(
    (name) => compression.find((each) => each.name === name)?.problems[0],
  );
  const platforms = await attempt(async () => {
    if (!project || !sdks?.flutter) return [];
    const given = {
      config: env.DART_BUILD_CONFIG || (options.configFile ?? (false as const)),
      flutterSdk: sdks.flutter.root,
    };
    return examinePlatforms(project, given, {
      transforms: transforms?.problems[0],
      compression: { ios: apple, macos: apple, android },
    });
  });
  return {
    ok: dart !== undefined && unmet.length === 0,
    project,
    config: options.configFile,
    cacheDir: options.cacheDir,
    dart,
    flutter: flutter.value && {
      root: flutter.value.root,
      version: flutter.value.version,
      foundThrough: flutter.value.foundThrough,
    },
    targets:
      dart && sdks && unmet.length === 0 ? await examineTargets(targets, sdks, dart.version, options) : [],
    features: [...(transforms ? [transforms] : []), ...compression],
    platforms: platforms.value ?? [],
    diagnostics: [found.problem ?? [], unmet, platforms.problem ?? []].flat(),
  };
}

async function attempt<T>(action: () => T | Promise<T>): Promise<{ value?: T; problem?: Diagnostic }> {
  try {
    return { value: await action() };
  } catch (error) {
    if (error instanceof BuildError) return { problem: error.diagnostic };
    throw error;
  }
}

function finding(name: string, problems: readonly Problem[], using?: string): Finding {
  return { name, ok: problems.length === 0, using, problems };
}

async function describeDart(sdk: DartSdk, foundThrough: string): Promise<NonNullable<Examination["dart"]>> {
  const { stdout, stderr } = await runTool({ ...sdk.dart, launchArgs: [], args: ["--version"] });
  const kernelFormat = splitComponents(readFileSync(sdk.platform(true)))[0]?.formatVersion ?? 0;
  return { root: sdk.root, version: parseDartVersion(stdout + stderr), foundThrough, kernelFormat };
}

/** Pub also reads the constraints of a workspace's other members. */
function constraintProblems(root: string, versions: SdkVersions): Diagnostic[] {
  const { workspaceRoot } = findProject(root, join(root, "pubspec.yaml"));
  const dirs = new Set([root, ...membersOf(workspaceRoot)]);
  const problems: Problem[] = [];
  // The loop also visits the folders that it adds.
  for (const dir of dirs) {
    const pubspec = readPubspec(join(dir, "pubspec.yaml"));
    problems.push(...unmetConstraints(pubspec, versions));
    for (const path of pathDependencies(pubspec)) if (isFile(join(path, "pubspec.yaml"))) dirs.add(path);
  }
  return problems.map((problem) => ({ ...problem, severity: "error" }));
}

/** A plain Dart package can borrow one of Flutter's targets, but has a use for it only if its config names it. */
function isOwn({ embedder, name }: Target, { targets }: ResolvedOptions): boolean {
  return embedder !== "flutter" || (name !== hostTargetName && targets.includes(name));
}

function examineTargets(
  targets: readonly Target[],
  sdks: Sdks,
  version: string,
  options: ResolvedOptions,
): Promise<Finding[]> {
  return Promise.all(
    targets.map(async (target) =>
      finding(
        target.name,
        await targetProblems(withTools(target, options), sdks, version, options.env, options.remoteExecutor),
      ),
    ),
  );
}

function examineTransforms({ root, version, kernelFormat }: NonNullable<Examination["dart"]>): Finding {
  if (supportedFormats.some((format) => format.version === kernelFormat))
    return finding("kernel transforms", [], `kernel format ${kernelFormat}`);
  if (isNewerFormat(kernelFormat) && !platformMismatch(readFileSync(dartSdkAt(root).platform(true))))
    return finding("kernel transforms", [], `kernel format ${kernelFormat}, read as ${newestFormat.version}`);
  const problem = {
    code: "kernel-format-unsupported",
    message: `Dart ${version} writes kernel format ${kernelFormat}, which dart-build cannot read.`,
    hint: `Use Dart ${supportedFormats.map(({ dart }) => dart).join(" or ")}. Builds without transforms work as it is.`,
  };
  return finding("kernel transforms", [problem]);
}

function examineCompression(targets: readonly Target[], env: NodeJS.ProcessEnv): Promise<Finding[]> {
  const systems: [name: string, LinkTarget, isWanted: (target: Target) => boolean][] = [
    [APPLE, { os: "ios", cpu: "arm64" }, ({ container }) => container === "macho"],
    [ANDROID, { os: "android", cpu: "arm64" }, ({ os }) => os === "android"],
    [
      "compression for Linux",
      { os: "linux", cpu: hostOs === "linux" ? (hostCpu as LinkTarget["cpu"]) : "x64" },
      ({ os }) => os === "linux",
    ],
  ];
  return Promise.all(
    systems
      .filter(([, , isWanted]) => targets.some(isWanted))
      .map(async ([name, target]) => {
        const { value, problem } = await attempt(() => findLinker(target, runTool, env));
        return finding(name, problem ? [problem] : [], value?.name);
      }),
  );
}
