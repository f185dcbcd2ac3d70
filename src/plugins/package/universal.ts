import { readFileSync, writeFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import type { HashedFile } from "../../system/digest.ts";

/** Joins Mach-O files for different CPUs, as `lipo -create` does, in a step called `name`. */
export function universal(slices: readonly HashedFile[], name: string, build: Build): Promise<HashedFile> {
  return build.step({
    name,
    supportsDryRun: true,
    inputs: { "the libraries": slices },
    async run(step) {
      if (step.dryRun) return step.output("App");
      const { joinUniversal } = await import("../../snapshot/index.ts");
      writeFileSync(step.path("App"), joinUniversal(slices.map(({ path }) => readFileSync(path))));
      return step.output("App");
    },
  });
}
