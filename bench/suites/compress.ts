import { statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { dataAt } from "../../test/snapshot/support/programs.ts";
import { linkSynthetic } from "../../test/snapshot/support/synthetic.ts";
import { sass } from "../../test/support/sass.ts";
import { type Bench, median, seconds } from "../harness.ts";

export default async function compress(bench: Bench): Promise<void> {
  const here = { root: bench.tempDir(), cacheDir: bench.tempDir() };
  const out = join(here.root, "out");
  const args = (input: string): string[] => ["compress", input, "--out", out];
  const { snapshot, runtime } = await sass("linux-x64");

  for (const [format, input] of [
    ["ELF", snapshot],
    ["Mach-O", (await sass("darwin-arm64")).snapshot],
  ] as const) {
    const times: number[] = [];
    for (let round = 0; round < bench.rounds; round++)
      times.push(await seconds(() => bench.cli(here, args(input))));
    const name = `compress Sass (${format}, ${(statSync(input).size / 1e6).toFixed(1)} MB)`;
    bench.record({ name, value: median(times), unit: "s", limit: 1.5 });
  }

  // Deflate looks back only 32 KB, so copies of real data are as much work as that much more of it.
  const data = dataAt(snapshot).bytes;
  const withCopies = (copies: number): Promise<string> =>
    linkSynthetic(join(here.root, `x${copies}.so`), {
      target: { os: "linux", cpu: "x64" },
      body: Buffer.concat(Array(copies).fill(data)),
      codeSize: copies * 3_400_000,
    });
  const [small, large] = [await withCopies(1), await withCopies(10)];
  const time = await bench.paired({
    ours: () => bench.cli(here, args(large)),
    baseline: () => bench.cli(here, args(small)),
    rounds: Math.min(bench.rounds, 3),
  });
  bench.record({
    name: "compress 50 MB against 5 MB: time",
    value: time.ratio,
    unit: "x",
    limit: 12,
    note: time.note,
  });
  const [less, more] = [await bench.peakMemory(here, args(small)), await bench.peakMemory(here, args(large))];
  const note = `${more.toFixed(0)} MB against ${less.toFixed(0)} MB`;
  bench.record({
    name: "compress 50 MB against 5 MB: memory",
    value: more / less,
    unit: "x",
    limit: 12,
    note,
  });

  for (const kind of ["fast", "small"]) {
    const took = await seconds(() => bench.cli(here, [...args(snapshot), "--compression", kind]));
    if (kind === "small") bench.record({ name: "compress Sass (ELF), small", value: took, unit: "s" });
    const start = await bench.paired({
      ours: () => execa(runtime, [out, "--version"]),
      baseline: () => execa(runtime, [snapshot, "--version"]),
      rounds: bench.rounds * 10,
    });
    const megabytes = data.length / 1e6;
    bench.record({
      name: `start-up cost of ${megabytes.toFixed(1)} MB of data (Sass), ${kind}`,
      value: start.difference,
      unit: "s",
      limit: Math.round(25 * megabytes) / 1000,
      note: `${(start.ours * 1000).toFixed(0)} ms against ${(start.baseline * 1000).toFixed(0)} ms`,
    });
  }
}
