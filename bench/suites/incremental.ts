import { history } from "../../test/cache/incremental/program.ts";
import { BACK_ENDS, type BackEnd, tryEdits } from "../../test/cache/incremental/trial.ts";
import type { Bench } from "../harness.ts";

const ROUNDS_PER_SEED = 24;

/** Random edits, each round checked against a clean build. `EDITS` and `SEED` set how many, and where to start. */
export default async function incremental(bench: Bench): Promise<void> {
  const [wanted, firstSeed] = [Number(process.env.EDITS ?? 2000), Number(process.env.SEED ?? 1)];
  const total = { edits: 0, builds: 0, compiles: 0, fromState: 0 };
  let seed = firstSeed;
  for (; total.edits < wanted; seed++) {
    const { first, rounds } = history(seed, ROUNDS_PER_SEED);
    const backEnd = BACK_ENDS[seed % BACK_ENDS.length] as BackEnd;
    const tally = await tryEdits(bench.tempDir(), backEnd, first, rounds).catch((error: Error) => {
      throw new Error(`With SEED=${seed}: ${error.message}`, { cause: error });
    });
    for (const key of ["edits", "builds", "compiles", "fromState"] as const) total[key] += tally[key];
  }
  bench.record({
    name: "share of compiles that could not start from the previous one",
    value: 1 - total.fromState / total.compiles,
    unit: "x",
    note: `${total.edits} edits in ${total.builds} builds over ${seed - firstSeed} seeds; each equalled a clean build`,
  });
}
