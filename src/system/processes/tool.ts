import { pathToFileURL } from "node:url";
import { BuildError, MissingToolError } from "../diagnostics/diagnostic.ts";
import { diskFull } from "../files/faults.ts";
import { MAX_TIMER_MS } from "../timers.ts";
import { checkBatchArguments } from "./batch-file.ts";
import { type Environment, mergeVariables } from "./environment.ts";
import { tethered } from "./tether.ts";

/** A program, ready to be given its arguments. */
export interface Tool {
  /** The name that messages and `toolArgs` taps know the tool by, such as `gen_snapshot`. */
  readonly tool: string;
  /** The program's path, or a name to look for on `PATH`. No shell is involved. */
  readonly command: string;
  /** Arguments that start the tool rather than belong to it, such as VM flags. */
  readonly launchArgs?: readonly string[];
  /** If `command` is a Dart VM, the path of the program for it to run. */
  readonly script?: string;
  /** Set this for a program that starts other programs, so that cancelling it ends them too. */
  readonly spawnsChildren?: boolean;
  /** @internal `command` is installed on the target's workers. The step must have their platform among its inputs. */
  readonly onWorker?: boolean;
}

/** The argument of `step.exec`. */
export interface ToolCall extends Tool {
  /** The arguments, which `toolArgs` taps may change. */
  readonly args: readonly string[];
  /** The folder that the tool runs in. */
  readonly cwd?: string;
  /** Environment variables to set. Their values are masked in logs. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** The files that the tool writes or changes, inside `cwd`. If it runs on a worker, only these come back. */
  readonly outputs?: readonly string[];
  /** Text for standard input. */
  readonly input?: string;
  /** Makes `exec` return the result of a tool that failed, instead of throwing. */
  readonly allowFailure?: boolean;
  /** Ends the tool after this long. With `allowFailure`, the result then has `timedOut`. */
  readonly timeoutMs?: number;
}

export interface ToolResult {
  /** Everything that the tool wrote to standard output. */
  readonly stdout: string;
  /** Everything that the tool wrote to standard error. */
  readonly stderr: string;
  /** The tool's exit status. It is always 0 unless the call had `allowFailure`. */
  readonly exitCode: number;
  /** Whether the tool was ended because of `timeoutMs`. */
  readonly timedOut?: boolean;
  /** Whether the tool ran on a worker of the remote executor. */
  readonly onWorker?: boolean;
}

export type RunTool = (call: ToolCall) => Promise<ToolResult>;

/** A Dart VM percent-decodes the path of its program, so one with a percent sign must be given as a URI. */
export function scriptArgument(path: string): string {
  return path.includes("%") ? pathToFileURL(path).href : path;
}

export function commandLine({ command, launchArgs = [], script, args }: ToolCall): string[] {
  return [command, ...launchArgs, ...(script === undefined ? [] : [scriptArgument(script)]), ...args];
}

/**
 * Runs a tool to its end, with no shell in between. When `signal` fires, the tool is gone before this rejects.
 * It gets the variables of `inherited`, with the call's own over them.
 */
export async function runTool(
  call: ToolCall,
  signal?: AbortSignal,
  inherited: Environment = process.env,
): Promise<ToolResult> {
  const { execa } = await import("execa");
  signal?.throwIfAborted();
  const args = commandLine(call).slice(1);
  checkBatchArguments(call.command, args);
  const ownGroup = call.spawnsChildren === true && process.platform !== "win32";
  const start = () =>
    execa(call.command, args, {
      cwd: call.cwd,
      env: mergeVariables(inherited, call.env),
      extendEnv: false,
      ...(call.input === undefined ? { stdin: "ignore" } : { input: call.input }),
      detached: ownGroup,
      reject: false,
      cancelSignal: signal,
      timeout: call.timeoutMs === undefined ? undefined : Math.min(Math.max(call.timeoutMs, 1), MAX_TIMER_MS),
      // A tool only writes to its step's scratch folder, so there is nothing to let it finish.
      killSignal: "SIGKILL",
    });
  const child = tethered(start, { ownGroup });
  // execa cancels through this method, which would reach only the tool itself.
  if (ownGroup) child.kill = () => killGroup(child.pid);
  const ended = await child;
  signal?.throwIfAborted();

  if (ended.exitCode === undefined && ended.signal === undefined) throw notStarted(call, ended.code);
  const { stdout, stderr, exitCode = -1 } = ended;
  const result = { stdout, stderr, exitCode, ...(ended.timedOut && { timedOut: true }) };
  if (result.exitCode !== 0 && !call.allowFailure) throw toolFailed(call, result, ended.signal);
  return result;
}

function killGroup(leader: number | undefined): boolean {
  try {
    return leader !== undefined && process.kill(-leader, "SIGKILL");
  } catch {
    // All of them have ended meanwhile.
    return false;
  }
}

function notStarted(call: ToolCall, reason: string | undefined): BuildError {
  if (reason === (process.platform === "win32" ? "ENAMETOOLONG" : "E2BIG")) {
    return new BuildError({
      code: "tool-arguments-too-long",
      message: `The arguments for ${call.tool} are longer than this system allows.`,
      hint: "Move large values out of the defines and into a Dart file or an asset.",
    });
  }
  return new MissingToolError({
    code: "tool-not-runnable",
    message: `${call.tool} could not be started (${reason}): ${call.command}`,
    hint: 'Check that it exists and was made for this machine. "dart-build doctor" shows what was found.',
  });
}

const SHOWN_LINES = 30;
const CHECK_THE_WORKER = ' Check that "platforms" chooses a worker that can run it.';
/** The last is all that gen_snapshot says, of a file that it could open. */
const DISK_FULL =
  /No space left on device|Dis[ck] quota exceeded|not enough space on the disk|Unable to write snapshot file/;

export function toolFailed(call: Tool, result: ToolResult, signal?: string): BuildError {
  const lines = [result.stderr, result.stdout].join("\n").trim().split(/\r?\n/);
  const full = lines.find((line) => DISK_FULL.test(line));
  if (full && !result.onWorker) return new BuildError(diskFull(`${call.tool}: ${full.trim()}`));
  const output = lines.length > SHOWN_LINES ? [...lines.slice(0, SHOWN_LINES), "..."] : lines;
  const how = signal ? `was ended by ${signal}` : `failed with exit code ${result.exitCode}`;
  return new BuildError({
    code: "tool-failed",
    message: [`${call.tool} ${how}${result.onWorker ? " on a worker" : ""}.`, ...output].join("\n").trimEnd(),
    hint:
      signal === "SIGKILL"
        ? "The machine may have run out of memory. Try a lower --jobs."
        : `Run again with --verbose to see the command.${result.onWorker ? CHECK_THE_WORKER : ""}`,
  });
}
