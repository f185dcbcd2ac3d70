import { isAbsolute, parse } from "node:path";
import type { StepContext } from "../cache/steps/step.ts";
import type { ToolResult } from "../system/processes/tool.ts";
import type { Command } from "./command.ts";

/** A program that writes files into the project. Every path and glob counts from `cwd`. */
export interface Generator {
  /** The plugin that it comes from, and its step's name. */
  readonly plugin: string;
  readonly name: string;
  readonly cwd: string;
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly passEnv: readonly string[];
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** Whether it redoes only what changed, and deletes its own stale files. */
  readonly incremental: boolean;
  /** Globs for the inputs whose changes it would not notice, though it is incremental. */
  readonly unnoticed?: readonly string[];
  /** Erases what the tool remembers of earlier runs, so that the next one redoes everything. */
  forget?(): Promise<void>;
  /** Text that only its own files have, if they do not open with a comment that forbids edits. */
  readonly marker?: string;
  /** Sees how the command ended, and may report or throw in the tool's own terms. */
  onExit?(result: ToolResult): void;
  /** If someone else is running the tool here, waits for their result, and says that it took the place of a run. */
  deferToOthers?(step: StepContext, inputs: readonly string[]): Promise<boolean>;
  /** For a tool that dart-build knows. Its globs then also match names that start with a dot. */
  readonly tool?: KnownTool;
}

/** How to drive a tool whose outputs dart-build has only guessed. It may also write among its inputs. */
export interface KnownTool {
  run(command: Command, step: StepContext): Promise<ToolResult>;
  /** What the tool recorded about its last run, if that can be read. */
  report(): ToolReport | undefined;
  /** Changes with that record, whoever runs the tool. */
  recordStatus(): string;
}

export interface ToolReport {
  /** The files that it read or looked for, other than those of pinned packages. */
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** Whether this output now has the contents that the tool gave it. */
  isAsWritten(path: string): boolean;
}

/** Tells a generator from the others in a checkout, wherever the checkout is. */
export function signatureOf({ plugin, command, outputs }: Generator): string {
  return JSON.stringify([plugin, command, outputs]);
}

/** A folder that holds all that the generator may write. */
export function reachOf({ cwd, outputs }: Generator): string {
  return outputs.some((glob) => glob.includes("..") || isAbsolute(glob)) ? parse(cwd).root : cwd;
}
