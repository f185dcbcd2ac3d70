import type { Bench } from "../harness.ts";
import { Hunt, seedsFrom } from "../hunt/hunt.ts";

const EDITS = 1000;

export default async function verifier(bench: Bench): Promise<void> {
  const hunt = await Hunt.start(bench.sdk, bench.tempDir(), 20);
  const seeds = seedsFrom(0);
  while (hunt.result.run < EDITS) await hunt.batch(seeds);
  const { run, refused, endless, findings } = hunt.result;
  for (const { seed, description, problem } of findings)
    console.log(`Seed ${seed}: ${description}\n${problem.split("\n", 6).join("\n")}\n`);
  bench.record({
    name: "random edits that pass the verifier, then crash or disagree",
    value: findings.length,
    unit: "edits",
    limit: 0,
    note: `of ${run} built and run in both modes; ${endless} never ended; ${refused} more were refused`,
  });
}
