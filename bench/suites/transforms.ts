import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Bench, median } from "../harness.ts";
import { FEATURE_LINES } from "../sources.ts";

const LIBRARIES = 4000;

/** The transforms' own step after a one-line edit. A hot reload with a transform is in the suite `vm`. */
export default async function transforms(bench: Bench): Promise<void> {
  const app = await bench.checkout(LIBRARIES * FEATURE_LINES);
  const advice = "dart:core#print";
  const plugins = [["instrument", { match: { library: "**" }, enter: advice, exit: advice }]];
  writeFileSync(join(app.root, "dart-build.config.json"), JSON.stringify({ plugins }));
  const build = async (...args: string[]) => {
    const { steps, targets } = JSON.parse((await bench.cli(app, ["debug", "--json", ...args])).stdout);
    const secondsIn = (step: string): number => steps.find(({ name }) => name === step).ms / 1000;
    return {
      compiler: secondsIn("frontend"),
      transforms: secondsIn("transforms"),
      bytes: readFileSync(targets[0].artifact),
    };
  };

  let last = await build();
  const times: [transforms: number, compiler: number][] = [];
  for (let round = 1; round <= bench.rounds; round++) {
    // Each edit has another length, so all that follows it in the kernel moves.
    app.edit(10 ** round);
    last = await build();
    times.push([last.transforms, last.compiler]);
  }
  const clean = await build("--no-cache");
  if (!clean.bytes.equals(last.bytes)) throw new Error("The rebuild differs from a clean build.");
  bench.record({
    name: `instrument ${LIBRARIES} libraries: after a one-line edit`,
    value: median(times.map(([ours]) => ours)),
    unit: "s",
    limit: 1.5,
    note: `${median(times.map(([, compiler]) => compiler)).toFixed(2)} s in the compiler, ${clean.transforms.toFixed(1)} s from clean`,
  });
}
