import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../harness.ts";

export default async function build(bench: Bench): Promise<void> {
  const app = await bench.checkout();
  const out = join(bench.tempDir(), "app");
  const { ratio, note } = await bench.paired({
    prepare: () => rmSync(app.cacheDir, { recursive: true }),
    ours: () => bench.cli(app, ["release", app.entry]),
    baseline: () => bench.dart(app.root, ["compile", "exe", "-o", out, app.entry]),
  });
  bench.record({ name: "cold, empty cache", value: ratio, unit: "x", limit: 1.05, note });
}
