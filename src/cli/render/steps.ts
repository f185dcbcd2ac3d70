import type { BuildEvent, StepReport } from "../../core/events.ts";
import type { RemoteProgress } from "../../remote/settings.ts";
import { Heartbeat } from "./heartbeat.ts";
import { type Colors, colorsFor, showBytes, showDuration } from "./text.ts";

/** Some CI systems end a job whose log has been silent for a few minutes. */
const HEARTBEAT_SECONDS = 30;

interface RunningStep {
  readonly name: string;
  state?: RemoteProgress["state"];
}

/** Names each step when it starts, now and then while it runs, and when it ends. A local cache hit gets one line. */
export class StepLog {
  readonly #running = new Map<number, RunningStep>();
  readonly #colors: Colors;
  readonly #heartbeat: Heartbeat;

  constructor(
    private readonly stream: NodeJS.WriteStream & { readonly fd: number },
    seconds: number = HEARTBEAT_SECONDS,
  ) {
    this.#colors = colorsFor(stream);
    this.#heartbeat = new Heartbeat({ fd: stream.fd, seconds });
  }

  onEvent(event: BuildEvent): void {
    if (event.type === "step-start" && !event.cached) this.#start(event.id, nameStep(event, this.#colors));
    if (event.type === "step-progress") this.#advance(event.id, event.progress);
    if (event.type === "step-end") {
      if (this.#running.delete(event.id)) this.#heartbeat.stop(event.id);
      if (!event.failed) this.#print(describeStep(event.step, this.#colors));
    }
  }

  close(): Promise<void> {
    return this.#heartbeat.close();
  }

  #start(id: number, name: string): void {
    this.#running.set(id, { name });
    this.#print(`${name} ${this.#colors.dim("started")}`);
    this.#heartbeat.set(id, `${name} still running`);
  }

  #advance(id: number, progress: RemoteProgress): void {
    const step = this.#running.get(id);
    if (!step) return;
    this.#heartbeat.set(id, `${step.name} still ${describeProgress(progress)}`);
    if (progress.state === step.state) return;
    step.state = progress.state;
    const news =
      "bytes" in progress
        ? `${progress.state} ${showBytes(progress.totalBytes)}`
        : describeProgress(progress);
    this.#print(`${step.name} ${this.#colors.dim(news)}`);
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
