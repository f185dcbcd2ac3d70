import type { BuildEvent, StepReport } from "../../core/events.ts";
import type { RemoteProgress } from "../../remote/settings.ts";
import { type Colors, colorsFor, showBytes, showDuration } from "./text.ts";

/** Some CI systems end a job whose log has been silent for a few minutes. */
const HEARTBEAT_SECONDS = 30;

interface RunningStep {
  readonly heartbeat: NodeJS.Timeout;
  progress?: RemoteProgress;
  say(state: string): void;
}

/** Names each step when it starts, now and then while it runs, and when it ends. A local cache hit gets one line. */
export class StepLog {
  readonly #running = new Map<number, RunningStep>();
  readonly #colors: Colors;

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.#colors = colorsFor(stream);
  }

  onEvent(event: BuildEvent): void {
    if (event.type === "step-start" && !event.cached) this.#start(event);
    if (event.type === "step-progress") this.#advance(event.id, event.progress);
    if (event.type === "step-end") {
      clearInterval(this.#running.get(event.id)?.heartbeat);
      this.#running.delete(event.id);
      if (!event.failed) this.#print(describeStep(event.step, this.#colors));
    }
  }

  close(): void {
    for (const { heartbeat } of this.#running.values()) clearInterval(heartbeat);
  }

  #start(event: Extract<BuildEvent, { type: "step-start" }>): void {
    const start = performance.now();
    const say = (state: string): void =>
      this.#print(`${nameStep(event, this.#colors)} ${this.#colors.dim(state)}`);
    const beat = (): void => {
      const state = step.progress ? describeProgress(step.progress) : "running";
      say(`still ${state} after ${Math.round((performance.now() - start) / 1000)} s`);
    };
    // A timer that kept Node alive would hide a plugin that never settles.
    const step: RunningStep = { say, heartbeat: setInterval(beat, HEARTBEAT_SECONDS * 1000).unref() };
    this.#running.set(event.id, step);
    say("started");
  }

  #advance(id: number, progress: RemoteProgress): void {
    const step = this.#running.get(id);
    if (!step) return;
    if (progress.state !== step.progress?.state)
      step.say(
        "bytes" in progress
          ? `${progress.state} ${showBytes(progress.totalBytes)}`
          : describeProgress(progress),
      );
    step.progress = progress;
  }

  #print(line: string): void {
    this.stream.write(`${line}\n`);
  }
}

export function nameStep(
  { target, program, name }: Pick<StepReport, "target" | "program" | "name">,
  colors: Colors,
): string {
  return `${colors.dim(program ? `${program} ${target}` : target)} ${name}`;
}

const WAITING = {
  submitted: "waiting for the server",
  queued: "queued for a worker",
  running: "running on a worker",
};

export function describeProgress(progress: RemoteProgress): string {
  if (!("bytes" in progress)) return WAITING[progress.state];
  return `${progress.state} ${showBytes(progress.bytes)} of ${showBytes(progress.totalBytes)}`;
}

export function describeStep(step: StepReport, colors: Colors): string {
  const { ms, from, reason, onWorker } = step;
  const how =
    from === undefined
      ? `${onWorker ? "on a worker, " : ""}${showDuration(ms)}`
      : from === "local"
        ? "cached"
        : `from the remote cache, ${showDuration(ms)}`;
  return `${nameStep(step, colors)} ${colors.dim(`(${how})`)}${reason ? `: ${reason}` : ""}`;
}
