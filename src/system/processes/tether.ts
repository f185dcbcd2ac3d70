import { type ChildProcess, spawn } from "node:child_process";
import { resourcePath } from "../installation.ts";
import { WindowsJob } from "./windows-job.ts";

type Child = Pick<ChildProcess, "pid" | "once"> & { kill(signal?: NodeJS.Signals): boolean };

/** The ids of the running children. That of a process group is negative. */
const running = new Set<number>();
let watchdog: ChildProcess | undefined;

/**
 * Starts a child that cannot outlive this process. With `ownGroup`, neither can the processes that it starts.
 * No handler runs after SIGKILL, so a small watchdog does the killing.
 */
export function tethered<T extends Child>(start: () => T, { ownGroup = false } = {}): T {
  if (process.platform === "win32") return startInJob(start);
  watchdog ??= startWatchdog();
  try {
    const child = start();
    if (child.pid === undefined) return child;
    const id = ownGroup ? -child.pid : child.pid;
    running.add(id);
    // A group is at work for as long as one of its members holds the output open.
    child.once(ownGroup ? "close" : "exit", () => {
      running.delete(id);
      tellWatchdog();
    });
    return child;
  } finally {
    tellWatchdog();
  }
}

/**
 * Windows has no `exec`, so the real program behind a `.bat` file is always a grandchild. Every child therefore counts
 * as a group, and to kill it is to kill them all.
 */
function startInJob<T extends Child>(start: () => T): T {
  const job = WindowsJob.create();
  try {
    const child = start();
    if (child.pid !== undefined) job?.add(child.pid);
    const kill = child.kill.bind(child);
    child.kill = (signal) => {
      // Any signal ends a Windows process at once, but some versions of Node throw on SIGHUP.
      const wasRunning = kill(signal === "SIGHUP" ? "SIGTERM" : signal);
      job?.kill();
      return wasRunning;
    };
    child.once("close", () => job?.release());
    return child;
  } catch (error) {
    job?.release();
    throw error;
  }
}

function tellWatchdog(): void {
  watchdog?.stdin?.write(`${[...running].join(" ")}\n`);
  if (running.size > 0) return;
  watchdog?.stdin?.end();
  watchdog = undefined;
}

/** It has a session of its own, so that a signal to this process's group does not reach it. */
function startWatchdog(): ChildProcess {
  const child = spawn("/bin/sh", [resourcePath("end-children.sh")], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // A system with no shell still builds.
  for (const emitter of [child, child.stdin]) emitter?.on("error", () => undefined);
  child.unref();
  return child;
}
