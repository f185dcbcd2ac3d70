import { delimiter, dirname, resolve } from "node:path";
import type { StepContext } from "../cache/steps/step.ts";
import type { Build } from "../core/build.ts";
import { markResolved } from "../dart/pub/timestamps.ts";
import { MissingToolError } from "../system/diagnostics/diagnostic.ts";
import { literal } from "../system/files/globs.ts";
import { isFile } from "../system/files/paths.ts";
import { status } from "../system/files/status.ts";
import { findOnPath, variable } from "../system/processes/environment.ts";
import type { Tool, ToolCall } from "../system/processes/tool.ts";
import { findDartCode, packagesAt } from "./dart-code.ts";
import type { Generator } from "./generator.ts";
import type { Session } from "./session.ts";

export interface Command {
  readonly call: ToolCall & { readonly cwd: string };
  /** What the program is, for the step's key. */
  readonly identity: unknown;
  /** Globs for the generator's own code, which is an input without being listed. */
  readonly code: readonly string[];
  /** Set if it runs code that cannot be found, so that no result may be cached. */
  readonly unknownCode: boolean;
}

/** `dart` and `flutter` are the build's own, also for a script that starts them. */
export async function resolveCommand(build: Build, session: Session, generator: Generator): Promise<Command> {
  const { cwd, command } = generator;
  const [program = "", ...args] = command;
  if (!status(cwd)?.isDirectory()) {
    throw notFound(
      `The generator's folder ${cwd} does not exist.`,
      'Correct "cwd". It counts from the config\'s folder.',
    );
  }
  const env = { ...environmentOf(build, generator), ...session.variables };
  const fromSdk = sdkProgram(build, program);
  const tool = fromSdk ?? { command: findProgram(program, cwd, env.PATH) };
  const dartArgs = dartArguments(command);
  const dart = dartArgs && !build.options.dryRun ? await findDartCode(build, cwd, dartArgs) : undefined;
  const named = args.map((arg) => arg.replace(/^-[^=]*=/, "")).filter((arg) => isFile(resolve(cwd, arg)));
  return {
    call: { tool: program, ...tool, args, cwd, env, spawnsChildren: true, allowFailure: true },
    identity: {
      // The SDK counts by its version, so that a result made on one system serves another.
      ...(dart && { "the SDK": [await build.dartVersion(), build.sdks.flutter?.release.frameworkRevision] }),
      ...(!fromSdk && { [program]: build.file(tool.command) }),
      ...dart?.versions,
    },
    code: [...named.map(literal), ...(dart?.globs ?? [])],
    unknownCode: dart?.isUnknown === true,
  };
}

/** What a command gives to `dart` or `flutter`, if it starts one of them. */
function dartArguments(command: readonly string[]): readonly string[] | undefined {
  // A script that starts with `#!`.
  if (command[0]?.endsWith(".dart")) return command;
  // A wrapper such as `fvm` or `env` has the Dart command among its arguments.
  const start = command.findIndex(
    (word, at) =>
      /(^|\bbin[/\\])(dart|flutter)(\.exe|\.bat)?$/.test(word) && !command[at - 1]?.startsWith("-"),
  );
  return start < 0 ? undefined : command.slice(start + 1);
}

/** Sees to it that `dart run` has no reason to resolve packages by itself, which it cannot do offline. */
export async function prepareToRun(build: Build, { call }: Command, step: StepContext): Promise<void> {
  const packages = packagesAt(build, call.cwd);
  if (packages === build.packages) return markResolved(packages);
  if (!build.options.offline || !sdkProgram(build, call.tool)) return;
  const { exitCode } = await step.exec({ ...call, args: ["pub", "get", "--no-example", "--offline"] });
  if (exitCode === 0) markResolved(packagesAt(build, call.cwd));
}

function environmentOf(build: Build, { env, cwd }: Generator): Record<string, string> & { PATH: string } {
  const { dart, flutter } = build.sdks;
  const tools = [dart.dart.command, ...(flutter ? [flutter.executable] : [])].map((path) => dirname(path));
  // Pub resolves the packages again if either folder is not the one that it last used.
  const { pubCache, flutterRoot } = packagesAt(build, cwd).origin;
  const root = flutter?.root ?? flutterRoot;
  return {
    // The flag that does this is refused by `dart <script>`.
    DASH__SUPPRESS_ANALYTICS: "true",
    ...(root && { FLUTTER_ROOT: root }),
    ...(pubCache && { PUB_CACHE: pubCache }),
    ...env,
    PATH: [...tools, env.PATH ?? variable(build.options.env, "PATH") ?? ""].join(delimiter),
  };
}

function sdkProgram({ sdks: { dart, flutter } }: Build, program: string): Omit<Tool, "tool"> | undefined {
  if (program === "dart") return { command: dart.dart.command };
  if (program !== "flutter" || !flutter) return undefined;
  return { command: flutter.executable, launchArgs: ["--suppress-analytics", "--no-version-check"] };
}

function findProgram(program: string, cwd: string, path: string): string {
  const isPath = /[/\\]/.test(program);
  const found = isPath ? resolve(cwd, program) : findOnPath(program, { PATH: path });
  if (found && isFile(found)) return found;
  throw notFound(
    isPath ? `The generator ${found} does not exist.` : `The generator "${program}" is not on PATH.`,
    /\s/.test(program)
      ? `No shell reads the command. Give each argument apart: ${JSON.stringify(program.split(/\s+/))}.`
      : 'Install it, or correct the first item of "command".',
  );
}

function notFound(message: string, hint: string): MissingToolError {
  return new MissingToolError({ code: "generator-not-found", message, hint });
}
