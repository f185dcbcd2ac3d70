import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import type { Bench, Checkout } from "../harness.ts";
import { FLUTTER_SHAPED } from "../program.ts";

/** What `--optimize` and `--compression small` take off a library. Sizes are exact, so one round is enough. */
export default async function optimize(bench: Bench): Promise<void> {
  await savings(bench, await bench.checkout(), "", 0.65);
  if (!bench.copyProject)
    await savings(bench, await bench.checkout(FLUTTER_SHAPED), "Flutter-shaped: ", 0.63);
}

async function savings(
  bench: Bench,
  checkout: Checkout,
  prefix: string,
  installedLimit: number,
): Promise<void> {
  const build = async (...flags: string[]): Promise<{ installed: number; zipped: number }> => {
    const args = ["release", checkout.entry, "--offline", "--format", "aot", "--json", ...flags];
    const bytes = readFileSync(JSON.parse((await bench.cli(checkout, args)).stdout).targets[0].artifact);
    return { installed: bytes.length, zipped: deflateRawSync(bytes).length };
  };
  const config = join(bench.tempDir(), "strip.json");
  writeFileSync(config, JSON.stringify({ plugins: [["aot", { strip: true }]] }));
  const stock = ["--obfuscate", "--split-debug-info", bench.tempDir()];

  const stripped = await build("--config", config);
  const usual = await build(...stock);
  const size = await build(...stock, "--optimize", "size");
  const smallest = await build(...stock, "--optimize", "size", "--compression", "small");
  for (const [name, value, limit] of [
    ["zipped size with --optimize size, both obfuscated and split", size.zipped / usual.zipped, 0.95],
    [
      "installed size with every saving, over a stripped build's",
      smallest.installed / stripped.installed,
      installedLimit,
    ],
  ] as const)
    bench.record({ name: prefix + name, value, unit: "x", limit });
}
