import { launchBrowser } from "../../test/web/browser.ts";
import type { Bench } from "../harness.ts";
import { Hunt, seedsFrom } from "../hunt/hunt.ts";
import type { Toolchain } from "../hunt/toolchain.ts";
import { vmToolchain } from "../hunt/vm.ts";
import { webToolchain } from "../hunt/web.ts";

const EDITS = 1000;

export default async function verifier(bench: Bench): Promise<void> {
  await hunt(bench, "the VM", vmToolchain(bench.sdk, bench.tempDir()));
  const browser = await launchBrowser();
  try {
    for (const compiler of ["dart2js", "dart2wasm"] as const)
      await hunt(bench, compiler, webToolchain(compiler, bench.sdk, bench.tempDir(), browser));
  } finally {
    await browser.close();
  }
}

async function hunt(bench: Bench, name: string, toolchain: Toolchain): Promise<void> {
  const hunt = await Hunt.start(toolchain, 20);
  const seeds = seedsFrom(0);
  while (hunt.result.run < EDITS) await hunt.batch(seeds);
  const { run, refused, endless, findings } = hunt.result;
  for (const { seed, description, problem } of findings)
    console.log(`Seed ${seed}: ${description}\n${problem.split("\n", 6).join("\n")}\n`);
  bench.record({
    name: `${name}: verified edits that crash or disagree`,
    value: findings.length,
    unit: "edits",
    limit: 0,
    note: `of ${run} built and run; ${endless} never ended; ${refused} more were refused`,
  });
}
