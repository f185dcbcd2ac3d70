import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Bench, median, seconds } from "../harness.ts";

/** Our own share of a build, which is all but the tools' time, at 100,000 lines and at ten times that. */
export default async function scale(bench: Bench): Promise<void> {
  const [small, large] = [await measure(bench, 100_000), await measure(bench, 1_000_000)];
  for (const name of ["overhead of a cold build", "nothing changed"] as const) {
    const note = `${large[name].toFixed(2)} s against ${small[name].toFixed(2)} s`;
    bench.record({
      name: `ten times the program: ${name}`,
      value: large[name] / small[name],
      unit: "x",
      limit: 10,
      note,
    });
  }
  bench.record({
    name: "ten times the program: our own peak memory",
    value: large.memory,
    unit: "MB",
    limit: 200,
  });
}

async function measure(bench: Bench, lines: number) {
  const app = await bench.checkout(lines);
  const trace = join(bench.tempDir(), "trace.json");
  let memory = 0;
  const cold = await seconds(async () => {
    memory = await bench.peakMemory(app, ["release", "--trace", trace]);
  });
  const events: { cat?: string; dur: number }[] = JSON.parse(readFileSync(trace, "utf8")).traceEvents;
  const inTools = events.filter(({ cat }) => cat === "tool").reduce((sum, { dur }) => sum + dur / 1e6, 0);
  const unchanged: number[] = [];
  for (let round = 0; round < bench.rounds; round++)
    unchanged.push(await seconds(() => bench.cli(app, ["release"])));
  rmSync(app.cacheDir, { recursive: true });
  return { "overhead of a cold build": cold - inTools, "nothing changed": median(unchanged), memory };
}
