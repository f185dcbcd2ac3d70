import { execFileSync } from "node:child_process";
import { vi } from "vitest";

/** The running children of a process but for its watchdog, each with its command line. */
export function childrenOf(pid: number) {
  return execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => /^\s*(\d+)\s+(\d+)\s+(.*)/.exec(line) ?? [])
    .filter(([, , parent, command]) => Number(parent) === pid && !command.endsWith("end-children.sh"))
    .map(([, child, , command]) => ({ pid: Number(child), command }));
}

/** Waits until the process runs a tool whose command line holds `text`, and gives the tool's id. */
export function toolOf(pid: number, text: string) {
  return vi.waitUntil(() => childrenOf(pid).find(({ command }) => command.includes(text))?.pid, {
    timeout: 120_000,
    interval: 25,
  });
}

export function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
