import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { execa } from "execa";
import { startCacheServer } from "../cache-server.ts";
import { type Bench, type Checkout, cliPath, type Pairing } from "../harness.ts";

/** Digests are remembered only for files older than this. A person's second build comes later. */
const SETTLE_MS = 2600;

export default async function build(bench: Bench): Promise<void> {
  const app = await bench.checkout();
  const out = join(bench.tempDir(), "app");
  const compile = (format: string) => () => bench.dart(app.root, ["compile", format, "-o", out, app.entry]);
  const release = (checkout: Pick<Checkout, "root" | "entry" | "cacheDir">, ...flags: string[]) =>
    bench.cli(checkout, ["release", checkout.entry, ...flags]);
  const ratio = async (name: string, limit: number, pairing: Partial<Pairing>): Promise<void> => {
    const { ratio, note } = await bench.paired({
      ours: () => release(app),
      baseline: compile("exe"),
      ...pairing,
    });
    bench.record({ name, value: ratio, unit: "x", limit, note });
  };
  const empty = (dir: string): void => rmSync(dir, { recursive: true, force: true });

  app.editBody(0);
  await release(app);
  await ratio("an edit inside braces", 0.9, { prepare: app.editBody });
  await ratio("an edit of a declaration", 0.9, { prepare: app.edit });

  // These take a moment each, so one `dart compile` a round is paired with all of them.
  const transformed = ["--config", transformsConfig(bench, app), "--out", bench.tempDir()];
  await release(app, ...transformed);
  const server = await startCacheServer();
  const remote = ["--remote-cache", server.url];
  const upload = join(bench.tempDir(), "upload.json");
  writeFileSync(upload, JSON.stringify({ remoteCache: { url: server.url, upload: true } }));
  await release(app, "--config", upload);
  const last = bench.rounds;
  let elsewhere = bench.copy(app);
  await delay(SETTLE_MS);
  await bench.againstOne(compile("exe"), [
    { name: "nothing changed", limit: 0.03, prepare: () => release(app), ours: () => hit(release(app)) },
    {
      name: "nothing changed, with the bundled transforms",
      limit: 0.05,
      prepare: () => release(app, ...transformed),
      ours: () => hit(release(app, ...transformed)),
    },
    {
      name: "output deleted",
      limit: 0.08,
      prepare: () => empty(join(app.root, "build")),
      ours: () => hit(release(app)),
    },
    {
      name: "back to an earlier state",
      limit: 0.08,
      prepare: async () => {
        app.edit(0);
        await release(app);
        app.edit(last);
      },
      ours: () => hit(release(app)),
    },
    {
      name: "new checkout, warm remote cache",
      limit: 0.15,
      prepare: () => {
        elsewhere = bench.copy(app);
        empty(join(elsewhere.root, ".dart_tool"));
      },
      ours: () => hit(release(elsewhere, ...remote)),
    },
  ]);
  server.close();

  const debug = () => bench.cli(app, ["debug", app.entry]);
  // No round has this text, so none is a hit.
  app.edit(0);
  await debug();
  await ratio("debug after one edit", 0.75, { prepare: app.edit, ours: debug, baseline: compile("kernel") });
  await ratio("--version, against bare Node", 1.5, {
    ours: () => execa(process.execPath, [cliPath, "--version"]),
    baseline: () => execa(process.execPath, ["-e", ""]),
    rounds: 10 * bench.rounds,
  });

  empty(app.cacheDir);
  const value = await bench.peakMemory(app, ["release", app.entry]);
  bench.record({ name: "our own peak memory, cold", value, unit: "MB", limit: 200 });
}

/** A figure for a hit means nothing if a compiler ran. */
async function hit(build: Promise<{ stderr: string }>): Promise<void> {
  const { stderr } = await build;
  if (/(frontend|transforms|tfa|gen_snapshot) \(\d/.test(stderr)) throw new Error(`Not a hit:\n${stderr}`);
}

/** All three bundled transforms, in a TypeScript config. They work on a library of their own, so any program will do. */
function transformsConfig(bench: Bench, { root, library }: Checkout): string {
  const [config, advice] = [
    join(bench.tempDir(), "dart-build.config.ts"),
    join(root, "benchmark_advice.dart"),
  ];
  writeFileSync(
    advice,
    `void enter(String member) {}
void quiet(Object? line) {}
class Place { const Place({required this.line}); final int line; }
abstract class Placed { Place? get place; }
class Tracked {}
void use() => print(Tracked());
`,
  );
  const own = (name: string): string => `benchmark_advice.dart#${name}`;
  const plugins = [
    ["track-creation", { base: own("Tracked"), interface: own("Placed") }],
    ["instrument", { match: { library: library.uri }, enter: own("enter") }],
    ["replace-calls", { from: "dart:core#print", to: own("quiet") }],
  ];
  writeFileSync(
    config,
    `import { defineConfig } from "dart-build";\nexport default defineConfig(${JSON.stringify({ plugins })});\n`,
  );
  return config;
}
