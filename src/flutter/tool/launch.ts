import { join, resolve } from "node:path";
import { loadSettings } from "../../builds.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { locateFlutter } from "../../dart/sdk/flutter-search.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { findUp } from "../../system/files/paths.ts";
import { refuseOtherStarter, STAMP, starterPath } from "../starter.ts";
import { type Gap, refuseUntransformed, surveyApp, targetsOf, WEB } from "../survey.ts";
import { FlutterCommandLine } from "./command-line.ts";
import { checkNativeBuild } from "./native-build.ts";

/** How to start Flutter's tool so that it compiles through dart-build. */
export interface FlutterLaunch {
  readonly argv: readonly string[];
  /** To add to the environment. */
  readonly env: Readonly<Record<string, string>>;
  readonly warnings: readonly Diagnostic[];
}

export interface LaunchOptions {
  /** Where Flutter will be started. Default: the current folder. */
  readonly cwd?: string;
  /** The config file. Default: `DART_BUILD_CONFIG`, or the project's. */
  readonly config?: string;
  readonly flutterSdk?: string;
}

const STARTER_OPTION = "frontend-server-starter-path";
const FLAG = [`--${STARTER_OPTION}=${starterPath}`];
const GRADLE_PROPERTY = [`--android-project-arg=${STARTER_OPTION}=${starterPath}`];
/** Flutter hands the first to Xcode as a build setting. Its CMake builds read the second. */
const VARIABLES = {
  FLUTTER_XCODE_FRONTEND_SERVER_STARTER_PATH: starterPath,
  FRONTEND_SERVER_STARTER_PATH: starterPath,
};

/** The options by which each command takes the starter, besides `VARIABLES`. Only two have a flag for it. */
const WAYS_IN: Readonly<Record<string, readonly string[]>> = {
  run: FLAG,
  test: FLAG,
  drive: GRADLE_PROPERTY,
  "build apk": GRADLE_PROPERTY,
  "build appbundle": GRADLE_PROPERTY,
  "build aar": GRADLE_PROPERTY,
  "build ios": [],
  "build ipa": [],
  "build macos": [],
  "build linux": [],
  "build windows": [],
};

/** The project's Flutter with these arguments, and whatever that command needs to take the config. */
export async function planFlutter(
  args: readonly string[],
  given: LaunchOptions = {},
): Promise<FlutterLaunch> {
  const line = new FlutterCommandLine(args);
  const root = findUp("pubspec.yaml", given.cwd ?? process.cwd());
  const named = given.config ?? process.env.DART_BUILD_CONFIG;
  const options = { flutterSdk: given.flutterSdk, config: named ? resolve(named) : undefined };
  const survey =
    compiles(line) && root && isInFlutterProject(root)
      ? await surveyApp(root, line.mode, {
          ...options,
          // In "flutter test", -t means a tag.
          entry: line.command === "test" ? undefined : line.value("--target", "-t"),
          flavor: line.value("--flavor"),
          targets: targetsOf(line.platform),
        })
      : undefined;
  const { flutterSdk, env } = (survey ?? (await loadSettings(options))).options;
  const sdk = locateFlutter({ explicit: flutterSdk, projectRoot: root ?? process.cwd(), env });
  const flutter = join(sdk.root, "bin", process.platform === "win32" ? "flutter.bat" : "flutter");
  if (!survey?.stamp) return { argv: [flutter, ...args], env: {}, warnings: [] };

  const gap = gapOf(line);
  if (gap) {
    refuseUntransformed(survey, gap);
    const defines = line.command === "assemble" ? [] : defineFlags(survey.options.defines);
    return { argv: [flutter, ...line.with(...defines)], env: {}, warnings: [] };
  }
  refuseOtherStarter(line.value(`--${STARTER_OPTION}`));
  const warnings = line.platform ? await checkNativeBuild(line, line.platform, root as string, survey) : [];
  return {
    argv: [
      flutter,
      ...line.with(...(WAYS_IN[line.command] ?? []), ...defineFlags({ [STAMP]: survey.stamp })),
    ],
    env: {
      ...VARIABLES,
      DART_BUILD_NODE: env.DART_BUILD_NODE || process.execPath,
      ...(options.config && { DART_BUILD_CONFIG: options.config }),
    },
    warnings,
  };
}

function compiles({ command }: FlutterCommandLine): boolean {
  return /^(run|test|drive|attach|assemble|build .+)$/.test(command);
}

/** A `build` command that is not known here counts as one that takes no starter. */
function gapOf({ command, isForWeb, device }: FlutterCommandLine): Gap | undefined {
  if (isForWeb || command === "build web") return WEB;
  // "drive" gets the starter through a native build, and this device has none.
  const isHeadless = command === "drive" && device === "flutter-tester";
  if (Object.hasOwn(WAYS_IN, command) && !isHeadless) return undefined;
  return {
    name: command.replace("build ", ""),
    reason: `dart-build has no way into the compiler of "flutter ${command}"`,
    remedy: command === "attach" ? 'Start the app with "dart-build flutter run".' : undefined,
  };
}

function defineFlags(defines: Readonly<Record<string, string>>): string[] {
  return Object.entries(defines).flatMap(([key, value]) => ["--dart-define", `${key}=${value}`]);
}
