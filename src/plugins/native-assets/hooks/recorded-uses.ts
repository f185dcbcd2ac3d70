import { readFileSync, writeFileSync } from "node:fs";
import type { Build } from "../../../core/build.ts";
import { recordedUsesOf } from "../../../core/recorded-uses.ts";
import { releaseOf } from "../../../dart/pub/graph.ts";
import type { HashedFile } from "../../../system/digest.ts";
import type { PackageHook } from "./find.ts";

/** The releases of `package:record_use` that read only the compiler's experimental format. */
const OLD_READER = /\/record_use-0\.[0-5]\./;

/**
 * The recorded uses of a link hook's own package, so that a change elsewhere in the program does not run it again.
 * Without them, a hook keeps all its code.
 */
export async function recordedUsesFor(hook: PackageHook, build: Build): Promise<HashedFile | undefined> {
  const all = recordedUsesOf(build);
  const reader = build.packages.get("record_use");
  if (hook.kind !== "link" || !all || build.options.dryRun) return undefined;
  if (reader && OLD_READER.test(releaseOf(reader) ?? "")) return undefined;
  return build.step({
    name: `recorded uses of ${hook.package.name}`,
    quiet: true,
    inputs: { "the recorded uses": all },
    async run(step) {
      const { parseRecordedUses, stringifyRecordedUses, usesOfPackage } = await import(
        "../../../dart/recorded-uses.ts"
      );
      const uses = parseRecordedUses(readFileSync(all.path, "utf8"));
      if (!uses) return undefined;
      writeFileSync(step.path("uses.json"), stringifyRecordedUses(usesOfPackage(uses, hook.package.name)));
      return step.output("uses.json");
    },
  });
}
