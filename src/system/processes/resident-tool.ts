import type { ChildProcessWithoutNullStreams } from "node:child_process";
import spawn from "cross-spawn";
import { checkBatchArguments } from "./batch-file.ts";
import { mergeVariables } from "./environment.ts";
import { tethered } from "./tether.ts";
import { commandLine, type ToolCall } from "./tool.ts";

/** Starts a tool that is talked to over its standard streams. In a group of its own, Ctrl-C reaches only dart-build. */
export function startResidentTool(call: ToolCall): ChildProcessWithoutNullStreams {
  const args = commandLine(call).slice(1);
  checkBatchArguments(call.command, args);
  return tethered(
    () =>
      spawn(call.command, args, {
        cwd: call.cwd,
        env: mergeVariables(process.env, call.env),
        detached: process.platform !== "win32",
        windowsHide: true,
      }) as ChildProcessWithoutNullStreams,
    { ownGroup: true },
  );
}
