import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { startCacheServer } from "../cache-server.ts";
import { type Bench, type Checkout, cliPath } from "../harness.ts";
import { FLUTTER_SHAPED } from "../program.ts";

type Limits = readonly [cold: number, seeded: number, watched: number, quick: number];

/** Release builds that have compiling to do, against `dart compile exe`. */
export default async function release(bench: Bench): Promise<void> {
  await cases(bench, () => bench.checkout(), "", [1.05, 0.97, 0.9, 0.65]);
  if (bench.copyProject) return;
  await cases(bench, () => bench.checkout(FLUTTER_SHAPED), "Flutter-shaped: ", [1.05, 0.8, 0.66, 0.5]);
}

async function cases(bench: Bench, checkout: () => Promise<Checkout>, prefix: string, limits: Limits) {
  const app = await checkout();
  const server = await startCacheServer();
  const upload = join(bench.tempDir(), "upload.json");
  writeFileSync(upload, JSON.stringify({ remoteCache: { url: server.url, upload: true } }));
  await bench.cli(app, ["release", app.entry, "--config", upload]);
  const watchers = [
    await startWatch(bench, await checkout(), []),
    await startWatch(bench, await checkout(), ["--optimize", "quick"]),
  ] as const;

  const out = join(bench.tempDir(), "app");
  let elsewhere = app as Pick<Checkout, "root" | "entry" | "cacheDir">;
  try {
    await bench.againstOne(
      () => bench.dart(app.root, ["compile", "exe", "-o", out, app.entry]),
      [
        {
          name: `${prefix}cold, empty cache`,
          limit: limits[0],
          prepare() {
            for (const dir of [app.cacheDir, join(app.root, "build")])
              rmSync(dir, { recursive: true, force: true });
          },
          ours: () => bench.cli(app, ["release", app.entry]),
        },
        {
          name: `${prefix}new checkout, one edit, remote cache`,
          limit: limits[1],
          prepare(round) {
            app.edit(round);
            elsewhere = bench.copy(app);
          },
          ours: () => bench.cli(elsewhere, ["release", elsewhere.entry, "--remote-cache", server.url]),
        },
        { name: `${prefix}an edit under --watch`, limit: limits[2], ours: watchers[0].edit },
        { name: `${prefix}the same with --optimize quick`, limit: limits[3], ours: watchers[1].edit },
      ],
    );
  } finally {
    server.close();
    for (const watcher of watchers) await watcher.stop();
  }
}

/** `edit` changes a declaration, and resolves when the build that follows is done. */
async function startWatch(bench: Bench, app: Checkout, flags: readonly string[]) {
  const child = execa(process.execPath, [cliPath, "release", app.entry, "--watch", ...flags], {
    cwd: app.root,
    env: bench.env(app.cacheDir),
    all: true,
    buffer: false,
    reject: false,
  });
  const lines = createInterface({ input: child.all })[Symbol.asyncIterator]();
  const built = async (): Promise<void> => {
    const seen: string[] = [];
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      seen.push(line.value);
      if (line.value.includes("Watching for changes")) break;
    }
    const text = seen.join("\n");
    if (!/gen_snapshot \(\d.*Built in/s.test(text)) throw new Error(`Nothing was compiled:\n${text}`);
  };
  await built();
  let version = 0;
  return {
    edit(): Promise<void> {
      app.edit(++version);
      return built();
    },
    async stop(): Promise<void> {
      child.kill("SIGINT");
      await child;
    },
  };
}
