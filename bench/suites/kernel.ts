import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { root } from "../../scripts/constants.ts";
import { type Bench, type Checkout, median } from "../harness.ts";

/** A process of its own, so that the time includes loading the library and warming it up. */
const ROUND_TRIP = `
const bytes = (await import("node:fs")).readFileSync(process.argv[2]);
const start = performance.now();
const written = (await import(process.argv[1])).readProgram(bytes).write({ reencode: true });
console.log((performance.now() - start) / 1000);
if (!bytes.equals(written)) throw new Error("The bytes differ.");
`;

export default async function kernel(bench: Bench): Promise<void> {
  const library = pathToFileURL(join(root, "dist/kernel.js")).href;
  const times: number[] = [];
  for (let round = 0; round < bench.rounds; round++) {
    const args = ["--input-type=module", "-e", ROUND_TRIP, library, bench.sdk.platform];
    times.push(Number((await execa(process.execPath, args)).stdout));
  }
  bench.record({ name: "decode and encode the platform (8 MB)", value: median(times), unit: "s", limit: 1 });

  const app = await bench.checkout(100_000);
  const one = await addedTime(bench, app, app.library.uri);
  bench.record({ name: "instrument one library: added to a rebuild", ...one, unit: "s", limit: 0.3 });
  const all = await addedTime(bench, app, "**");
  bench.record({ name: "instrument every function: added to a rebuild", ...all, unit: "s" });

  const large = await bench.checkout(400_000);
  const more = await addedTime(bench, large, "**", 1);
  bench.record({
    name: "the same on four times the lines",
    value: more.value / all.value,
    unit: "x",
    limit: 5,
    note: more.note,
  });
}

/** What the transform adds to a debug build after an edit. Each side has a cache of its own, so both compile. */
async function addedTime(bench: Bench, app: Checkout, library: string, rounds = bench.rounds) {
  const builder = (plugins: unknown[]) => {
    const config = join(bench.tempDir(), "dart-build.config.json");
    writeFileSync(config, JSON.stringify({ plugins }));
    const side = { root: app.root, cacheDir: bench.tempDir() };
    return () => bench.cli(side, ["debug", app.entry, "--config", config]);
  };
  const ours = builder([
    ["instrument", { match: { library }, enter: "dart:core#print", exit: "dart:core#print" }],
  ]);
  const baseline = builder([]);
  app.edit(0);
  await ours();
  await baseline();
  const { difference, note } = await bench.paired({ prepare: app.edit, ours, baseline, rounds });
  return { value: difference, note };
}
