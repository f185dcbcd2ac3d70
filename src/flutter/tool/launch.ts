import { join, resolve } from "node:path";
import { loadSettings } from "../../builds.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { locateFlutter } from "../../dart/sdk/flutter-search.ts";
import { findUp } from "../../system/files/paths.ts";
import { runAttached } from "../../system/processes/run-attached.ts";
import type { OutputListener } from "../../system/processes/running-program.ts";
import {
  type AppConfig,
  type Gap,
  loadAppConfig,
  refuseUntransformed,
  targetsOf,
  WEB,
} from "../app-config.ts";
import { refuseIgnored } from "../ignored-settings.ts";
import { refuseOtherStarter, STAMP, starterPath } from "../starter.ts";
import { keepSymbols } from "../symbols.ts";
import { FlutterCommandLine } from "./command-line.ts";
import { choiceFlags, precompiles, pubGetArguments, stepArguments } from "./config-flags.ts";
import { checkNativeBuild, isStepReplaced, keepForArchive } from "./native-build.ts";

export interface LaunchOptions {
  /** Takes the output, which otherwise goes to the terminal. */
  readonly onOutput?: OutputListener | undefined;
  /** Where Flutter will be started. Default: the current folder. */
  readonly cwd?: string;
  /** The config file. Default: `DART_BUILD_CONFIG`, or the project's. */
  readonly config?: string;
  readonly flutterSdk?: string;
  /** To add to the environment. */
  readonly env?: Readonly<Record<string, string>>;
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

/** Runs the project's Flutter with these arguments and whatever that command needs to follow the config. Gives its exit status. */
export async function runFlutter(args: readonly string[], given: LaunchOptions = {}): Promise<number> {
  const root = findUp("pubspec.yaml", given.cwd ?? process.cwd());
  const named = given.config ?? process.env.DART_BUILD_CONFIG;
  const options = { flutterSdk: given.flutterSdk, config: named ? resolve(named) : undefined };
  const typed = new FlutterCommandLine(args);
  const configured =
    compiles(typed) && root && isInFlutterProject(root) ? await configure(typed, root, options) : undefined;
  const { flutterSdk, env } = (configured?.app ?? (await loadSettings(options))).options;
  const sdk = locateFlutter({ explicit: flutterSdk, projectRoot: root ?? process.cwd(), env });
  const flutter = join(sdk.root, "bin", process.platform === "win32" ? "flutter.bat" : "flutter");
  const run = (words: readonly string[], variables = {}): Promise<number> =>
    runAttached([flutter, ...words], { ...variables, ...given.env }, given.cwd, given.onOutput);
  if (!root || !configured?.app.stamp) return run(args);

  const { line, app } = configured;
  const gap = gapOf(line);
  if (gap) refuseUntransformed(app, gap);
  else refuseOtherStarter(line.value(`--${STARTER_OPTION}`));
  // In place of Flutter's step, dart-build applies the whole config itself.
  const isReplaced = !gap && isStepReplaced(line, root, app);
  if (gap === WEB)
    refuseIgnored(
      app,
      app.ignored.filter(({ name }) => name === "flavor"),
    );
  else if (!isReplaced && (!gap || precompiles(line))) checkNativeBuild(line, root, app);
  const step = isReplaced && line.platform ? { flags: [], env: {} } : stepArguments(line, app);

  if (!isReplaced && precompiles(line)) await keepSymbols(app, root, line.value("--split-debug-info"));

  const pubGet = pubGetArguments(line, app);
  const pubStatus = pubGet ? await run(pubGet) : 0;
  if (pubStatus !== 0) return pubStatus;
  if (gap)
    return run(
      line.with(...step.flags, ...defineFlags(line.command === "assemble" ? {} : app.options.defines)),
    );

  const own = {
    DART_BUILD_NODE: env.DART_BUILD_NODE || process.execPath,
    ...(options.config && { DART_BUILD_CONFIG: options.config }),
  };
  const stamp = defineFlags({ [STAMP]: configured.app.stamp });
  const words = line.with(...(WAYS_IN[line.command] ?? []), ...stamp, ...step.flags);
  const status = await run(words, { ...VARIABLES, ...step.env, ...own });
  // Also after a failure: people then open Xcode to mend the signing, and archive there.
  keepForArchive(line, root, { FRONTEND_SERVER_STARTER_PATH: starterPath, ...own });
  return status;
}

/** The command line with the config's entry point and flavor, and the config for that build. */
async function configure(
  typed: FlutterCommandLine,
  root: string,
  options: Pick<LaunchOptions, "config" | "flutterSdk">,
): Promise<{ line: FlutterCommandLine; app: AppConfig }> {
  const load = ({ mode, entry, flavor, platform }: FlutterCommandLine): Promise<AppConfig> =>
    loadAppConfig(root, mode, { ...options, entry, flavor, targets: targetsOf(platform) });
  const app = await load(typed);
  const chosen = choiceFlags(typed, app);
  if (chosen.length === 0) return { line: typed, app };
  const line = new FlutterCommandLine(typed.with(...chosen));
  return { line, app: await load(line) };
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
