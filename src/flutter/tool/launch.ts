import { join, resolve } from "node:path";
import { loadSettings } from "../../builds.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import { readPubspec } from "../../dart/project/pubspec.ts";
import { type FlutterSdk, findFlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { locateFlutter } from "../../dart/sdk/flutter-search.ts";
import { moduleDefines } from "../../plugins/flutter/defines.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { findUp } from "../../system/files/paths.ts";
import { runAttached } from "../../system/processes/run-attached.ts";
import type { OutputListener } from "../../system/processes/running-program.ts";
import { type AppConfig, type Gap, loadPlatformConfig, refuseUntransformed } from "../app-config.ts";
import { markChecked } from "../checked-step.ts";
import { mattersInWebRun, refuseIgnored } from "../ignored-settings.ts";
import { requireSameOnAllPlatforms } from "../platforms.ts";
import { refuseOtherStarter, STAMP, starterPath } from "../starter.ts";
import { keepSymbols } from "../symbols.ts";
import { mayCompileForWeb, PASS_GUARD, runForWeb, webGap } from "../web/launch.ts";
import { FlutterCommandLine } from "./command-line.ts";
import { choiceFlags, defineFlags, precompiles, pubGetArguments, stepArguments } from "./config-flags.ts";
import { requireSameInAllModes, withoutOverridden } from "./defines.ts";
import { checkAssemble, checkNativeBuild, isStepReplaced, keepForArchive } from "./native-build.ts";
import { prepare } from "./prepare.ts";

export interface LaunchOptions {
  /** Takes the output, which otherwise goes to the terminal. */
  readonly onOutput?: OutputListener | undefined;
  /** Takes the warnings and errors of a compile for the web, and of the generators where Flutter compiles by itself. */
  readonly onDiagnostic?: (diagnostic: Diagnostic) => void;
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
  const search = { explicit: flutterSdk, projectRoot: root ?? process.cwd(), env };
  const flutter = join(
    locateFlutter(search).root,
    "bin",
    process.platform === "win32" ? "flutter.bat" : "flutter",
  );
  const run = (words: readonly string[], variables = {}): Promise<number> =>
    runAttached([flutter, ...words], { ...variables, ...given.env }, given.cwd, given.onOutput);
  if (!root || !configured?.app.stamp) return run(args);

  const { line, app } = configured;
  const sdk = findFlutterSdk(search);
  const gap = gapOf(line, sdk);
  if (gap) refuseUntransformed(app, gap);
  else refuseOtherStarter(line.value(`--${STARTER_OPTION}`));
  // In place of Flutter's step, dart-build applies the whole config itself.
  const isReplaced = !gap && isStepReplaced(line, root, app);
  if (line.isForWeb)
    refuseIgnored(app, line.command === "build web" ? app.ignored : app.ignored.filter(mattersInWebRun));
  else if (line.command === "assemble") checkAssemble(line, app);
  else if (!isReplaced && (!gap || precompiles(line))) checkNativeBuild(line, root, app);
  if (gap && !line.isForWeb && /^(build|assemble)/.test(line.command)) refuseIgnored(app, app.needsCompiler);
  if (line.isFramework) await requireSameInAllModes(line, root, app, options);
  const step = isReplaced && line.platform ? { flags: [], env: {} } : stepArguments(line, app);

  if (!isReplaced && precompiles(line)) await keepSymbols(app, root, line.value("--split-debug-info"));

  const pubGet = pubGetArguments(line, app);
  const pubStatus = pubGet ? await run(pubGet) : 0;
  if (pubStatus !== 0) return pubStatus;
  if (gap) {
    const pub = line.has("--no-pub") || pubGet ? false : undefined;
    const defines = await prepare(app, { ...options, project: root, pub }, given.onDiagnostic);
    const all =
      line.command === "assemble"
        ? {}
        : {
            ...withoutOverridden(defines, line, root),
            ...moduleDefines(readPubspec(join(root, "pubspec.yaml"))),
          };
    return run(line.with(...step.flags, ...defineFlags(all)), PASS_GUARD);
  }

  const own = {
    DART_BUILD_NODE: env.DART_BUILD_NODE || process.execPath,
    ...(options.config && { DART_BUILD_CONFIG: options.config }),
  };
  const stamp = defineFlags({ [STAMP]: configured.app.stamp });
  const start = (flags: readonly string[], variables = {}): Promise<number> =>
    run(line.with(...(WAYS_IN[line.command] ?? []), ...flags, ...stamp, ...step.flags), {
      ...VARIABLES,
      // Should Flutter choose a browser, the starter judges a debug run. "drive" has no starter there.
      ...(line.command !== "drive" && PASS_GUARD),
      ...markChecked(app.step.obfuscate || line.isOn("obfuscate", false)),
      ...step.env,
      ...own,
      ...variables,
    });
  if (mayCompileForWeb(line, root, sdk))
    return runForWeb({ line, root, app, sdk, onDiagnostic: given.onDiagnostic }, start);
  const status = await start([]);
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
  const load = ({ mode, entry, flavor, appPlatform }: FlutterCommandLine): Promise<AppConfig> =>
    loadPlatformConfig(root, mode, appPlatform, { ...options, entry, flavor });
  const app = await load(typed);
  if (app.readsTargets && !typed.appPlatform) {
    const { mode, entry, flavor } = app.options;
    await requireSameOnAllPlatforms({ ...options, project: root, mode, entry, flavor });
  }
  const chosen = choiceFlags(typed, app);
  if (chosen.length === 0) return { line: typed, app };
  const line = new FlutterCommandLine(typed.with(...chosen));
  return { line, app: await load(line) };
}

function compiles({ command }: FlutterCommandLine): boolean {
  return /^(run|test|drive|attach|assemble|build .+)$/.test(command);
}

/** A `build` command that is not known here counts as one that takes no starter. */
function gapOf(line: FlutterCommandLine, sdk: FlutterSdk): Gap | undefined {
  const { command, device } = line;
  if (line.isForWeb) return webGap(line, sdk);
  // "drive" gets the starter through a native build, and this device has none.
  const isHeadless = command === "drive" && device === "flutter-tester";
  if (Object.hasOwn(WAYS_IN, command) && !isHeadless) return undefined;
  return {
    name: command.replace("build ", ""),
    reason: `dart-build has no way into the compiler of "flutter ${command}"`,
    remedy: command === "attach" ? 'Start the app with "dart-build flutter run".' : undefined,
  };
}
