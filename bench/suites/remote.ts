import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { installFarm } from "../../test/remote/support/install.ts";
import { startCasd } from "../../test/remote/support/servers.ts";
import { type Bench, type Checkout, median } from "../harness.ts";
import { FLUTTER_SHAPED } from "../program.ts";

const RELEASE = ["release", "--format", "aot", "--json"];

/** Prints the CPU time of the CLI and of all the tools that it ran. Linux counts it in hundredths of a second. */
const CPU_PROBE = `import { readFileSync } from "node:fs";
process.on("exit", () => {
  const ticks = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1).split(" ").slice(11, 15);
  process.stderr.write("\\n" + ticks.reduce((sum, each) => sum + Number(each), 0) / 100);
});`;

/** What it costs to send tools to a worker, here buildbox-casd on the same machine. */
export default async function remote(bench: Bench): Promise<void> {
  if (process.platform !== "linux") return;
  await installFarm();
  const server = await startCasd(bench.tempDir());
  try {
    const app = await bench.checkout(bench.copyProject ? undefined : FLUTTER_SHAPED);
    const away = ["--remote-executor", server.url, "--remote-steps", "all"];
    // This comes first, so that the server has the tools for the next.
    await clientTime(bench, app, away);
    await genSnapshotTime(bench, app, away);
  } finally {
    await server.kill();
  }
}

/** Builds with a copy of the checkout's cache, and gives the steps that ran and the CPU time. */
async function build(bench: Bench, app: Checkout, args: readonly string[]) {
  const cacheDir = bench.tempDir();
  cpSync(app.cacheDir, cacheDir, { recursive: true });
  const probe = ["--import", `data:text/javascript,${encodeURIComponent(CPU_PROBE)}`];
  const { stdout, stderr } = await bench.cli({ ...app, cacheDir }, [...RELEASE, ...args], probe);
  const steps: { name: string; ms: number; cached: boolean; onWorker?: boolean }[] = JSON.parse(stdout).steps;
  const ran = steps.filter(({ cached }) => !cached);
  const isAway = args.includes("--remote-executor");
  if (
    ran.some(
      ({ name, onWorker = false }) =>
        name === "frontend" || (/tfa|gen_snapshot/.test(name) && onWorker !== isAway),
    )
  )
    throw new Error(`A step ran in the wrong place: ${JSON.stringify(ran)}`);
  return { ran, cpuSeconds: Number(stderr.split("\n").at(-1)) };
}

/** Only one target has a real gen_snapshot on this machine, so four programs stand for four targets. It is slow, and runs once. */
async function clientTime(bench: Bench, app: Checkout, away: readonly string[]): Promise<void> {
  const entries = [1, 2, 3, 4].map((number) => {
    const entry = join(dirname(app.entry), `${number}_${basename(app.entry)}`);
    const mark = `@pragma('vm:entry-point')\nint benchmarkNumber() => ${number};`;
    writeFileSync(entry, `${readFileSync(app.entry, "utf8")}\n${mark}\n`);
    return entry;
  });
  // The front end always runs here. This leaves its results in the cache, and none that the measured builds can use.
  const config = join(bench.tempDir(), "front-end.json");
  writeFileSync(config, JSON.stringify({ plugins: [["tfa", { typeFlow: false }]] }));
  await bench.cli(app, [...RELEASE, ...entries, "--until", "kernel", "--config", config]);
  const there = (await build(bench, app, [...entries, ...away])).cpuSeconds;
  const here = (await build(bench, app, entries)).cpuSeconds;
  bench.record({
    name: "the client's CPU time for four programs on a worker",
    value: there / here,
    unit: "x",
    limit: 0.1,
    note: `${there.toFixed(1)} s against ${here.toFixed(1)} s`,
  });
}

/** Each round has a new kernel, which must be uploaded. */
async function genSnapshotTime(bench: Bench, app: Checkout, away: readonly string[]): Promise<void> {
  const time = async (flags: readonly string[]): Promise<number> => {
    const { ran } = await build(bench, app, [app.entry, ...flags]);
    return (ran.find(({ name }) => name === "gen_snapshot")?.ms ?? Number.NaN) / 1000;
  };
  const pairs: { there: number; here: number }[] = [];
  for (let round = 1; round <= bench.rounds; round++) {
    app.editBody(round);
    await bench.cli(app, [...RELEASE, app.entry, "--until", "kernel"]);
    const first = round % 2 ? await time(away) : undefined;
    const here = await time([]);
    pairs.push({ there: first ?? (await time(away)), here });
  }
  const [there, here] = [median(pairs.map((pair) => pair.there)), median(pairs.map((pair) => pair.here))];
  bench.record({
    name: "gen_snapshot on a worker, against one here",
    value: median(pairs.map((pair) => pair.there / pair.here)),
    unit: "x",
    limit: 1.15,
    note: `${there.toFixed(2)} s against ${here.toFixed(2)} s`,
  });
}
