/** One package's part of the jobs. */
export interface JobShare {
  /** How many of these suites the package may run at once. */
  claim(suites: number): number;
  release(): void;
}

/**
 * Divides the jobs among the packages that are being tested, by how many suites each has. So a large package, or the last
 * one, gets the cores that the others do not need.
 */
export class JobShares {
  readonly #held = new Set<{ suites: number; jobs: number }>();

  constructor(private readonly jobs: number) {}

  /** A package holds one job until its runner starts. */
  join(suites: number): JobShare {
    const own = { suites, jobs: 1 };
    this.#held.add(own);
    const sum = (key: keyof typeof own): number =>
      [...this.#held].reduce((total, each) => total + each[key], 0);
    return {
      claim: (due) => {
        own.suites = due;
        const fair = Math.round((this.jobs * due) / sum("suites"));
        const free = this.jobs - sum("jobs") + own.jobs;
        own.jobs = Math.max(1, Math.min(fair, free, due));
        return own.jobs;
      },
      release: () => void this.#held.delete(own),
    };
  }
}
