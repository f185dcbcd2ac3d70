import type { TestListener } from "./request.ts";

interface Section {
  readonly held: (() => void)[];
  hasEnded: boolean;
}

/** Keeps the output of packages that run side by side apart. The first to say anything is heard at once, and the others in turn. */
export class Sections {
  readonly #queue: Section[] = [];

  constructor(private readonly listener: Required<TestListener>) {}

  async run<T>(action: (listener: TestListener) => Promise<T>): Promise<T> {
    const section: Section = { held: [], hasEnded: false };
    const say = (print: () => void): void => {
      if (!this.#queue.includes(section)) this.#queue.push(section);
      section.held.push(print);
      this.#release();
    };
    const { onPlan, onDiagnostic, onOutput } = this.listener;
    try {
      return await action({
        onPlan: (plan) => say(() => onPlan(plan)),
        onDiagnostic: (diagnostic) => say(() => onDiagnostic(diagnostic)),
        onOutput: (stream, chunk) => say(() => onOutput?.(stream, chunk)),
      });
    } finally {
      section.hasEnded = true;
      this.#release();
    }
  }

  #release(): void {
    for (let first = this.#queue[0]; first; first = this.#queue[0]) {
      for (const print of first.held.splice(0)) print();
      if (!first.hasEnded) return;
      this.#queue.shift();
    }
  }
}
