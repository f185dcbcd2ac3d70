import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { vi } from "vitest";

interface Process {
  pid: number;
  parent: number;
  command: string;
  /** It has ended, and its parent has not yet collected its status. */
  zombie: boolean;
}

/** A Linux machine may have no `ps`. */
function fromProc(): Process[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        // The program's name comes first, in parentheses, and may itself hold any character.
        const [, state, parent] = /.*\) (\S) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, "utf8"));
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trimEnd();
        return { pid: Number(pid), parent: Number(parent), command, zombie: state === "Z" };
      } catch (error) {
        // It ended after the folder was listed.
        if (error.code === "ENOENT" || error.code === "ESRCH") return [];
        throw error;
      }
    });
}

/** Runs a program that prints a line for each process: its id, its parent's id, its state and its command. */
function listedBy(program: string, args: string[]): Process[] {
  const lines = execFileSync(program, args, { encoding: "utf8" }).matchAll(/^ *(\d+) +(\d+) +(\S+) *(.*)/gm);
  return [...lines].map(([, pid, parent, state, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
    zombie: state.startsWith("Z"),
  }));
}

const WINDOWS_LIST =
  "Get-CimInstance Win32_Process | % { '{0} {1} R {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CommandLine }";

function allProcesses() {
  const all =
    process.platform === "linux"
      ? fromProc()
      : process.platform === "win32"
        ? listedBy("powershell", ["-NoProfile", "-Command", WINDOWS_LIST])
        : listedBy("/bin/ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="]);
  // With an empty list, every check that a process has ended would pass.
  if (!all.some(({ pid }) => pid === process.pid)) throw new Error("The processes could not be listed.");
  return all;
}

/** The running children of a process but for its watchdog, each with its command line. */
export function childrenOf(pid: number) {
  return allProcesses()
    .filter(
      ({ parent, command, zombie }) => parent === pid && !zombie && !command.endsWith("end-children.sh"),
    )
    .map(({ pid, command }) => ({ pid, command }));
}

/** Waits until the process runs a tool whose command line holds `text`, and gives the tool's id. */
export function toolOf(pid: number, text: string) {
  return vi.waitUntil(() => childrenOf(pid).find(({ command }) => command.includes(text))?.pid, {
    timeout: 120_000,
    interval: 25,
  });
}

/** An orphan that has ended does not count, though in a container nothing may ever collect it. */
export function isRunning(pid: number) {
  return allProcesses().some((each) => each.pid === pid && !each.zombie);
}
