/**
 * Rewrites the report of the public types, the table of hooks and the kernel reference.
 * Fails if the types break the last release, or if an export is in no page.
 * `--release <folder>` makes the declarations in that folder the release to compare with.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { KERNEL_REFERENCE, kernelReference } from "../kernel-reference.ts";
import { entryPoints } from "./emit.ts";
import { HOOKS_PAGE, withHookTable } from "./hook-table.ts";
import { undocumented } from "./manual.ts";
import { printReport } from "./print.ts";
import { currentSurface, readSurface } from "./read.ts";
import { brokenPromises, RELEASED, REPORT } from "./released.ts";

const { release } = parseArgs({ options: { release: { type: "string" } } }).values;
if (release) {
  // The comparison needs no labels.
  const json = JSON.stringify(readSurface(resolve(release), entryPoints()), (key, value) =>
    key === "label" && typeof value === "string" ? undefined : value,
  );
  writeFileSync(RELEASED, `${json}\n`);
}

writeFileSync(HOOKS_PAGE, withHookTable(readFileSync(HOOKS_PAGE, "utf8")));

writeFileSync(KERNEL_REFERENCE, kernelReference());

const surface = currentSurface();
writeFileSync(REPORT, printReport(surface));
complain("These changes break code written against the last release:", brokenPromises(surface));
complain("These exports need a row in docs/api.md, or a mention in another page:", undocumented(surface));

function complain(heading: string, items: readonly string[]): void {
  if (items.length === 0) return;
  console.error([heading, ...items].join("\n  "));
  process.exitCode = 1;
}
