import { tryGenerating } from "../../test/generate/trial.ts";
import type { Bench } from "../harness.ts";

const STEPS_PER_SEED = 50;

/** Random edits, saves, kills and builds around a generator. `STEPS` and `SEED` set how many, and where to start. */
export default async function generate(bench: Bench): Promise<void> {
  const [wanted, firstSeed] = [Number(process.env.STEPS ?? 5000), Number(process.env.SEED ?? 1)];
  const seeds = Math.ceil(wanted / STEPS_PER_SEED);
  let builds = 0;
  for (let seed = firstSeed; seed < firstSeed + seeds; seed++)
    builds += await tryGenerating(bench.tempDir(), seed, STEPS_PER_SEED);
  bench.record({
    name: "steps around a generator that lost nothing",
    value: seeds * STEPS_PER_SEED,
    unit: "edits",
    note: `${builds} builds over ${seeds} seeds; each equalled a clean build`,
  });
}
