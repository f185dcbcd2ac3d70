import { MAX_TIMER_MS } from "../../system/timers.ts";

/** A time limit for many requests together. The clock runs while at least one of them is waiting. */
export class TimeBudget {
  readonly #spent = new AbortController();
  readonly signal: AbortSignal = this.#spent.signal;
  #leftMs: number;
  #waiting = 0;
  #since = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly seconds: number) {
    this.#leftMs = Math.min(seconds * 1000, MAX_TIMER_MS);
  }

  async during<T>(wait: () => Promise<T>): Promise<T> {
    if (this.#waiting++ === 0) {
      this.#since = performance.now();
      const expire = (): void => this.#spent.abort(new Error(`it took more than ${this.seconds} s in all`));
      this.#timer = setTimeout(expire, Math.max(this.#leftMs, 0));
    }
    try {
      return await wait();
    } finally {
      if (--this.#waiting === 0) {
        clearTimeout(this.#timer);
        this.#leftMs -= performance.now() - this.#since;
      }
    }
  }
}
