/** One package's part of the jobs. */
export interface JobShare {
  /** How many of these suites the package may run at once. */
  claim(suites: number): number;
  release(): void;
}

/**
 * Divides the jobs among packages by how many suites each has. A runner's share is fixed when it starts, so a large package
 * reserves its jobs from the outset, and small ones take turns with the rest.
 */
export class JobShares {
  #free: number;
  readonly #waiting: { readonly suites: number; start(jobs: number): void }[] = [];

  /** @param suitesLeft Those of all packages. */
  constructor(
    private readonly jobs: number,
    private suitesLeft: number,
  ) {
    this.#free = jobs;
  }

  /** Waits until the package's share is free. */
  async join(suites: number): Promise<JobShare> {
    let held = await new Promise<number>((start) => {
      this.#waiting.push({ suites, start });
      this.#admit();
    });
    const hold = (jobs: number): number => {
      this.#free += held - jobs;
      held = jobs;
      this.#admit();
      return jobs;
    };
    return {
      // The packages that have ended since it joined leave it more.
      claim: (due) => hold(Math.max(1, Math.min(this.#shareOf(suites), this.#free + held, due))),
      release: () => {
        this.suitesLeft -= suites;
        hold(0);
      },
    };
  }

  #shareOf(suites: number): number {
    return Math.max(1, Math.min(suites, Math.round((this.jobs * suites) / this.suitesLeft)));
  }

  #admit(): void {
    for (let next = this.#waiting[0]; next && this.#free > 0; next = this.#waiting[0]) {
      const jobs = Math.min(this.#shareOf(next.suites), this.#free);
      this.#free -= jobs;
      this.#waiting.shift();
      next.start(jobs);
    }
  }
}
