import { writeSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import type { HeartbeatMessage, HeartbeatSetting } from "./heartbeat.ts";

const { fd, seconds } = workerData as HeartbeatSetting;
const steps = new Map<number, { text: string; timer: NodeJS.Timeout }>();

function startTimer(id: number): NodeJS.Timeout {
  const start = performance.now();
  return setInterval(() => {
    const line = `${steps.get(id)?.text} after ${Math.round((performance.now() - start) / 1000)} s\n`;
    try {
      // A thread's `process.stderr` goes through the main thread.
      writeSync(fd, line);
    } catch {
      // The pipe is full or closed, so nobody is waiting for this line.
    }
  }, seconds * 1000);
}

parentPort?.on("message", ([id, text]: HeartbeatMessage) => {
  const timer = steps.get(id)?.timer;
  if (text === undefined) {
    clearInterval(timer);
    steps.delete(id);
  } else steps.set(id, { text, timer: timer ?? startTimer(id) });
});
