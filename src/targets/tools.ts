import { basename } from "node:path";
import { findLinker, findSymbolTools } from "../dart/linker/index.ts";
import type { ExecutorSettings, Platform } from "../remote/settings.ts";
import { MissingToolError, type Problem } from "../system/diagnostics/diagnostic.ts";
import { machineOf } from "../system/executable.ts";
import { isFile, isInside } from "../system/files/paths.ts";
import { hostOs, type Os } from "../system/host.ts";
import { manualPage } from "../system/installation.ts";
import { runTool } from "../system/processes/tool.ts";
import { findTarget } from "./index.ts";
import { linkTargetOf, type Mode, type Sdks, type Target } from "./target.ts";
import type { WebCompiler } from "./web.ts";

const OS_NAMES: Record<Os, string> = {
  android: "Android",
  ios: "iOS",
  linux: "Linux",
  macos: "macOS",
  web: "the web",
  windows: "Windows",
};

/** Why neither this machine nor a worker can run the target's `gen_snapshot`, if that is so. Starts no compiler. */
export function genSnapshotProblem(
  target: Target,
  sdks: Sdks,
  mode: Mode,
  executor: ExecutorSettings | undefined,
): Problem | undefined {
  const { command } = target.genSnapshot(sdks, mode);
  // `flutter precache --ios` downloads a Mac's programs on any machine. A script runs anywhere.
  const runsOn = isFile(command) ? (machineOf(command)?.os ?? hostOs) : undefined;
  if (runsOn === hostOs || (runsOn && executor)) return undefined;
  const problem = (why: string, hint: string): Problem => ({
    code: "gen-snapshot-missing",
    message: `A ${mode} build for ${target.name} needs ${basename(command)}, ${why}.`,
    hint,
  });
  if (runsOn) {
    const system = OS_NAMES[runsOn];
    return problem(
      `and ${command} is a ${system} program`,
      `${useWorker(system)}, or build this target on ${system}.`,
    );
  }

  const absent = `which is not at ${command}`;
  const usual = findTarget(target.name, sdks.flutter !== undefined, sdks.dart.cpu).genSnapshot(sdks, mode);
  if (command !== usual.command)
    return problem(absent, 'Correct --gen-snapshot, or "genSnapshot" in the config.');
  if (target.embedder === "dart") return problem(absent, dartFix(target));
  const needed = target.os === "ios" ? "macos" : target.os === "android" ? hostOs : target.os;
  const system = OS_NAMES[needed];
  const precache = `Run "${sdks.flutter?.executable} precache --${target.os}"`;
  if (needed !== hostOs && !(executor && sdks.flutter)) {
    const project = target.os === "ios" ? ", from a Flutter project" : "";
    const hint = sdks.flutter
      ? `${precache} to download it. ${useWorker(system)}, or build this target on ${system}.`
      : `Build this target on ${system}${project}.`;
    return problem(`which runs only on ${system}`, hint);
  }
  if (!sdks.flutter) {
    return problem(
      "which is Flutter's, and this is a plain Dart package",
      "Build a project that depends on the Flutter SDK.",
    );
  }
  if (target.container === "elf" && target.os !== "android" && target.cpu !== sdks.dart.cpu)
    return problem(`which runs only on ${target.cpu}`, `Build this target on ${system} for ${target.cpu}.`);
  return problem(absent, `${precache}.`);
}

function useWorker(system: string): string {
  return `Have a ${system} worker run it, with --remote-executor and without --offline (${manualPage("remote-execution.md")})`;
}

/** The properties of the target's own workers. They are Macs, whose Xcode stands in for tools that this machine lacks. */
export function macWorkerOf(
  { name, container }: Target,
  executor: ExecutorSettings | undefined,
): Platform | undefined {
  return container === "macho" ? executor?.platforms[name] : undefined;
}

/** Why no executable can be written for a plain Dart target, if none can. */
export function runtimeProblem(target: Target, sdks: Sdks): Problem | undefined {
  const path = target.embedder === "dart" ? target.runtime(sdks, "release") : undefined;
  if (path === undefined || isFile(path)) return undefined;
  const own = isInside(sdks.dart.root, path) ? "" : ' Or set "runtime" in the config, or use --format aot.';
  return {
    code: "runtime-missing",
    message: `An executable for ${target.name} needs that system's dartaotruntime, which is not at ${path}.`,
    hint: dartFix(target) + own,
  };
}

function dartFix({ runsHere, cpu }: Target): string {
  return runsHere
    ? "Install the Dart SDK again."
    : `Run "dart compile exe --target-os linux --target-arch ${cpu}" on any program, once, to download it.`;
}

/** Why this Dart SDK, of this version, cannot compile for a web target. */
export function webCompilerProblem(target: Target, sdks: Sdks, version: string): Problem | undefined {
  const { compilerTarget, platform } = target.kernel(sdks, "release");
  const { files } = sdks.dart[compilerTarget as WebCompiler];
  const missing = [platform, ...files].find((path) => !isFile(path));
  // Until then, dart2wasm could not stop after its front end.
  const isOld = /^3\.(\d|10)\./.test(version);
  if (!isOld && missing === undefined) return undefined;
  return {
    code: "web-compiler-missing",
    message: isOld
      ? `A build for ${target.name} needs Dart 3.11 or later, and this is Dart ${version}.`
      : `A build for ${target.name} needs ${missing}, which does not exist.`,
    hint: isOld ? "Use a newer SDK." : "Install the SDK again.",
  };
}

/** For `doctor`: what keeps this machine from building the target in its best mode. Empty if nothing does. */
export async function targetProblems(
  target: Target,
  sdks: Sdks,
  version: string,
  env: NodeJS.ProcessEnv,
  executor: ExecutorSettings | undefined,
): Promise<Problem[]> {
  if (target.embedder === "browser") return [webCompilerProblem(target, sdks, version) ?? []].flat();
  const problems = target.simulator
    ? []
    : [genSnapshotProblem(target, sdks, "release", executor) ?? runtimeProblem(target, sdks)];
  if (target.simulator && !sdks.flutter) {
    problems.push({
      code: "mode-unsupported",
      message: "The simulator runs only Flutter's debug builds, and this is a plain Dart package.",
      hint: "Build a project that depends on the Flutter SDK.",
    });
  }
  if (target.container === "macho" && !macWorkerOf(target, executor)) {
    const run: Parameters<typeof findLinker>[1] = (call) => runTool({ ...call, env });
    try {
      await findLinker({ ...target, ...linkTargetOf(target) }, run, env);
      if (!target.simulator) await findSymbolTools(run, env);
    } catch (error) {
      if (!(error instanceof MissingToolError)) throw error;
      problems.push(error.diagnostic);
    }
  }
  return problems.filter((problem) => problem !== undefined);
}
