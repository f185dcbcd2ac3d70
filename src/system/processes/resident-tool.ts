import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { tethered } from "./tether.ts";
import { commandLine, type ToolCall } from "./tool.ts";

/** Starts a tool that is talked to over its standard streams. In a group of its own, Ctrl-C reaches only dart-build. */
export function startResidentTool(call: ToolCall): ChildProcessWithoutNullStreams {
  return tethered(
    () =>
      spawn(call.command, commandLine(call).slice(1), {
        cwd: call.cwd,
        env: { ...process.env, ...call.env },
        detached: process.platform !== "win32",
      }),
    { ownGroup: true },
  );
}
