import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../harness.ts";

export default async function web(bench: Bench): Promise<void> {
  const app = await bench.checkout();
  const out = bench.tempDir();
  const stock = (format: string) =>
    bench.dart(app.root, ["compile", format, "-O2", "-o", join(out, `app.${format}`), app.entry]);
  const build = (...formats: string[]) =>
    bench.cli(app, ["release", app.entry, ...formats.flatMap((format) => ["--target", `web-${format}`])]);
  const emptyCache = (): void => {
    for (const dir of [app.cacheDir, join(app.root, "build")]) rmSync(dir, { recursive: true, force: true });
  };

  await bench.againstOne(
    () => stock("js"),
    [
      { name: "web-js, empty cache", limit: 1.1, prepare: emptyCache, ours: () => build("js") },
      { name: "web-js, nothing changed", limit: 0.03, ours: () => build("js") },
    ],
  );
  await bench.againstOne(
    () => stock("js").then(() => stock("wasm")),
    [
      {
        name: "web-js and web-wasm, empty cache",
        limit: 0.7,
        prepare: emptyCache,
        ours: () => build("js", "wasm"),
      },
    ],
  );
}
