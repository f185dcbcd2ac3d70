import type { BuildEvent, StepReport } from "../../core/events.ts";
import { type Colors, colorsFor, showDuration } from "./text.ts";

/** Some CI systems end a job whose log has been silent for a few minutes. */
const HEARTBEAT_SECONDS = 30;

/** Names each step when it starts, now and then while it runs, and when it ends. A local cache hit gets one line. */
export class StepLog {
  readonly #heartbeats = new Map<number, NodeJS.Timeout>();
  readonly #colors: Colors;

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.#colors = colorsFor(stream);
  }

  onEvent(event: BuildEvent): void {
    if (event.type === "step-start" && !event.cached) {
      const start = performance.now();
      const say = (state: string): void =>
        this.#print(`${nameStep(event, this.#colors)} ${this.#colors.dim(state)}`);
      const beat = (): void => say(`still running after ${Math.round((performance.now() - start) / 1000)} s`);
      say("started");
      // A timer that kept Node alive would hide a plugin that never settles.
      this.#heartbeats.set(event.id, setInterval(beat, HEARTBEAT_SECONDS * 1000).unref());
    }
    if (event.type === "step-end") {
      clearInterval(this.#heartbeats.get(event.id));
      if (!event.failed) this.#print(describeStep(event.step, this.#colors));
    }
  }

  close(): void {
    for (const timer of this.#heartbeats.values()) clearInterval(timer);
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

export function describeStep(step: StepReport, colors: Colors): string {
  const { ms, from, reason } = step;
  const how =
    from === undefined
      ? showDuration(ms)
      : from === "local"
        ? "cached"
        : `from the remote cache, ${showDuration(ms)}`;
  return `${nameStep(step, colors)} ${colors.dim(`(${how})`)}${reason ? `: ${reason}` : ""}`;
}
