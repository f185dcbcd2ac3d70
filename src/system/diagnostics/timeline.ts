interface Span {
  readonly name: string;
  readonly category: string;
  readonly track: string;
  readonly start: number;
  readonly end: number;
}

/** What ran when. Times count from the start of the process. */
export class Timeline {
  readonly #spans: Span[] = [];

  async measure<T>(track: string, category: string, name: string, action: () => Promise<T>): Promise<T> {
    const start = performance.now();
    try {
      return await action();
    } finally {
      this.#spans.push({ name, category, track, start, end: performance.now() });
    }
  }

  /** In the Trace Event format, which Perfetto opens. Spans that overlap without nesting get rows of their own. */
  toTrace(): string {
    const rows: { track: string; open: number[] }[] = [];
    const micros = (ms: number): number => Math.round(ms * 1000);
    const spans = this.#spans.toSorted((a, b) => a.start - b.start || b.end - a.end);
    const events = spans.map(({ name, category, track, start, end }) => {
      for (const row of rows) row.open = row.open.filter((ends) => ends > start);
      let tid = rows.findIndex((row) => row.track === track && row.open.every((ends) => ends >= end));
      if (tid < 0) tid = rows.push({ track, open: [] }) - 1;
      rows[tid]?.open.push(end);
      return {
        ph: "X",
        name,
        cat: category,
        pid: 1,
        tid: tid + 1,
        ts: micros(start),
        dur: micros(end) - micros(start),
      };
    });
    const names = rows.map(({ track }, row) => ({
      ph: "M",
      name: "thread_name",
      pid: 1,
      tid: row + 1,
      args: { name: track },
    }));
    return JSON.stringify({ displayTimeUnit: "ms", traceEvents: [...names, ...events] });
  }
}
