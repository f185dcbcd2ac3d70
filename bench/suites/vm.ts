import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { type Bench, type Checkout, cliPath, median, seconds } from "../harness.ts";

/** Each is a whole release build. */
const CHECK_ROUNDS = 3;
const RELOADS = 200;
/** Heaps and compiled code grow to their working size during the first reloads. */
const WARM_UP = 50;

export default async function vm(bench: Bench): Promise<void> {
  const app = await bench.checkout();
  await costOfChecks(bench, app);

  const entry = join(app.root, "bin", "benchmark_watch.dart");
  writeFileSync(
    join(app.root, "bin", "benchmark_trace.dart"),
    "var calls = 0;\nvoid enter(String member) { calls++; }\n",
  );
  writeFileSync(
    entry,
    `import 'dart:async';
import '${new URL(`file://${app.entry}`)}' as app;
import '${app.library.uri}' as edited;

void main(List<String> args) {
  // The program is loaded, and only started on request: it may end, or need files.
  if (args.isNotEmpty) (app.main as Function)(args);
  var last = '';
  Timer.periodic(const Duration(milliseconds: 2), (_) {
    if (edited.benchmarkEdit() != last) print(last = edited.benchmarkEdit());
  });
}
`,
  );
  const instrument = [
    "instrument",
    { match: { library: app.library.uri.replace(/\/.*/, "/**") }, enter: "bin/benchmark_trace.dart#enter" },
  ];
  const inBraces = { ...app, edit: app.editBody };
  await reloads(bench, inBraces, entry, "inside braces", [], 20);
  await reloads(bench, inBraces, entry, "inside braces, instrumented", [instrument], 20);
  await reloads(bench, app, entry, "a declaration", [], 20);
  await reloads(bench, app, entry, "a declaration, instrumented", [instrument], RELOADS);
}

function configFile(bench: Bench, plugins: readonly unknown[]): string {
  const path = join(bench.tempDir(), "dart-build.config.json");
  writeFileSync(path, JSON.stringify({ plugins }));
  return path;
}

/**
 * The checks are a few hundredths of a build that takes seconds, so a difference of two builds would be noise.
 * The timeline has their own time, with the loading of their code.
 */
async function costOfChecks(bench: Bench, app: Checkout): Promise<void> {
  const trace = join(bench.tempDir(), "trace.json");
  let version = 1000;
  const spent = async (mode: string): Promise<number> => {
    await bench.cli(app, [mode, app.entry, "--trace", trace]);
    const events: { name: string; dur?: number }[] = JSON.parse(readFileSync(trace, "utf8")).traceEvents;
    return events.reduce(
      (sum, { name, dur = 0 }) => sum + (name === "verify" || name === "find main" ? dur / 1e6 : 0),
      0,
    );
  };
  for (const mode of ["release", "debug"]) {
    const first = await spent(mode);
    const [edited, unchanged]: [number[], number[]] = [[], []];
    for (let round = 0; round < Math.min(bench.rounds, CHECK_ROUNDS); round++) {
      app.edit(version++);
      edited.push(await spent(mode));
      unchanged.push(await spent(mode));
    }
    for (const [when, value] of [
      ["empty cache", first],
      ["after an edit", median(edited)],
      ["no change", median(unchanged)],
    ] as const)
      bench.record({ name: `load checks, ${mode}, ${when}`, value, unit: "s", limit: 0.1 });
  }
}

/** Times each save until the running program prints what its new code returns. */
async function reloads(
  bench: Bench,
  app: Checkout,
  entry: string,
  label: string,
  plugins: readonly unknown[],
  count: number,
): Promise<void> {
  app.edit(0);
  const args = [cliPath, "run", "--watch", "--config", configFile(bench, plugins), entry];
  const run = execa(process.execPath, args, {
    cwd: app.root,
    env: bench.env(app.cacheDir),
    buffer: { stdout: false },
  });
  const lines = createInterface({ input: run.stdout })[Symbol.asyncIterator]();
  const shown = async (version: number): Promise<void> => {
    const { value, done } = await lines.next();
    if (done || value !== `edit ${version}`)
      throw new Error(`Expected edit ${version}, got ${done ? (await run).stderr : value}`);
  };
  const times: number[] = [];
  let warm: Usage[] = [];
  try {
    await shown(0);
    for (let version = 1; version <= count; version++) {
      // A person's next save does not come while the last is still being tidied up.
      await new Promise((resolve) => setTimeout(resolve, 50));
      if (version === WARM_UP) warm = usageUnder(run.pid as number);
      times.push(await seconds(() => Promise.all([app.edit(version), shown(version)])));
    }
    const note = `first ${times[0]?.toFixed(2)} s, slowest ${Math.max(...times).toFixed(2)} s of ${count}`;
    bench.record({ name: `save to reloaded, ${label}`, value: median(times), unit: "s", limit: 0.5, note });
    await new Promise((resolve) => setTimeout(resolve, 50));
    for (const [index, { name, memory, files }] of (warm.length > 0
      ? usageUnder(run.pid as number)
      : []
    ).entries()) {
      const before = warm[index] as Usage;
      const span = `of ${name}, reload ${count} against ${WARM_UP}`;
      bench.record({
        name: `memory ${span}`,
        value: memory / before.memory,
        unit: "x",
        limit: 1.25,
        note: `${memory} MB against ${before.memory} MB`,
      });
      bench.record({
        name: `open files ${span}`,
        value: files / before.files,
        unit: "x",
        limit: 1,
        note: `${files} against ${before.files}`,
      });
    }
  } finally {
    run.stdin.write("q");
  }
  if (/Restarted/.test((await run).stderr)) throw new Error("The program was restarted, not reloaded.");
}

interface Usage {
  readonly name: string;
  readonly memory: number;
  readonly files: number;
}

/** Of dart-build, its compiler and the program, from Linux's /proc. */
function usageUnder(pid: number): Usage[] {
  if (process.platform !== "linux") return [];
  const read = (id: number | string, file: string): string => readFileSync(`/proc/${id}/${file}`, "utf8");
  // The shell that ends the others with dart-build is left out.
  const children = read(pid, `task/${pid}/children`)
    .trim()
    .split(" ")
    .filter((id) => read(id, "comm").startsWith("dart"));
  return [pid, ...children].map((id) => ({
    name:
      id === pid
        ? "dart-build"
        : read(id, "cmdline").includes("frontend_server")
          ? "the compiler"
          : "the program",
    memory: Math.round((Number(/VmRSS:\s*(\d+)/.exec(read(id, "status"))?.[1]) * 1024) / 1e6),
    files: readdirSync(`/proc/${id}/fd`).length,
  }));
}
