import { EventEmitter, on } from "node:events";
import { DefaultRenderer, Listr, ListrLogger, type ListrTask, ProcessOutput, Spinner } from "listr2";
import type { BuildEvent } from "../../core/events.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { printDiagnostic } from "./diagnostic.ts";
import type { Reporter } from "./reporter.ts";
import { flushOutput } from "./stdout.ts";
import { describeProgress, describeStep, nameStep } from "./steps.ts";
import { colorsFor } from "./text.ts";

type StepStart = Extract<BuildEvent, { type: "step-start" }>;
type StepEnd = Extract<BuildEvent, { type: "step-end" }>;

interface Row {
  /** What the step's tool is waiting for, if it was sent to a worker. */
  state?: string;
  end(event?: StepEnd): void;
  tick?(): void;
}

/** listr2 asks whether standard output is a terminal; this draws on standard error. */
class StderrRenderer extends DefaultRenderer {
  static override nonTTY = true;
}

/** A timer that kept Node alive would hide a plugin that never settles. */
class IdleSpinner extends Spinner {
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly onTick: () => void) {
    super();
  }

  override start(redraw?: () => void): void {
    this.#timer = setInterval(() => {
      this.spin();
      this.onTick();
      redraw?.();
    }, 100).unref();
  }

  override stop(): void {
    clearInterval(this.#timer);
  }
}

/** One line a step, with a running clock. Diagnostics wait for the end, where they stay in view. */
export function liveReporter(): Reporter {
  const colors = colorsFor(process.stderr);
  const diagnostics: Diagnostic[] = [];
  const running = new Map<number, Row>();
  const queue = new EventEmitter();
  const tasks = on(queue, "task", { close: ["close"] });

  function taskFor(step: StepStart): ListrTask {
    const { id } = step;
    const start = performance.now();
    const title = nameStep(step, colors);
    const ended = new Promise<StepEnd | undefined>((end) => running.set(id, { end }));
    const row = running.get(id);
    return {
      title,
      async task(_, task) {
        if (row) row.tick = () => (task.title = `${title} ${colors.dim(status(start, row.state))}`);
        const event = await ended;
        running.delete(id);
        task.title = event ? describeStep(event.step, colors) : title;
        if (!event || event.failed) throw new Error(task.title);
      },
    };
  }

  // A list's tasks are fixed when it starts, and steps are not known ahead. So each list ends in a task with no
  // title, which waits for the next step and starts another list.
  const rest: ListrTask = {
    async task(_, task) {
      const { value, done } = await tasks.next();
      return done ? undefined : task.newListr([...value, rest]);
    },
  };
  const drawn = new Listr([rest], {
    concurrent: true,
    exitOnError: false,
    registerSignalListeners: false,
    renderer: StderrRenderer,
    rendererOptions: {
      collapseSubtasks: false,
      showErrorMessage: false,
      logger: new ListrLogger({
        processOutput: new ProcessOutput(process.stderr, process.stdout),
        toStderr: [],
      }),
      spinner: new IdleSpinner(() => {
        for (const row of running.values()) row.tick?.();
      }),
    },
  }).run();

  return {
    onEvent(event) {
      if (event.type === "diagnostic") diagnostics.push(event.diagnostic);
      if (event.type === "step-start") queue.emit("task", taskFor(event));
      const row = "id" in event ? running.get(event.id) : undefined;
      if (row && event.type === "step-progress") row.state = describeProgress(event.progress);
      if (event.type === "step-end") row?.end(event);
    },
    async finish() {
      for (const row of running.values()) row.end();
      queue.emit("close");
      await drawn;
      for (const diagnostic of diagnostics) printDiagnostic(diagnostic);
      await flushOutput();
    },
  };
}

function status(start: number, state: string | undefined): string {
  return `(${state ? `${state}, ` : ""}${Math.floor((performance.now() - start) / 1000)} s)`;
}
