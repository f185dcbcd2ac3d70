/**
 * Rewrites the report of the public types and the table of hooks, and fails if the types break the last release.
 * `--release <folder>` makes the declarations in that folder the release to compare with.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { entryPoints } from "./emit.ts";
import { HOOKS_PAGE, withHookTable } from "./hook-table.ts";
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

const surface = currentSurface();
writeFileSync(REPORT, printReport(surface));
const broken = brokenPromises(surface);
if (broken.length > 0) {
  console.error(["These changes break code written against the last release:", ...broken].join("\n  "));
  process.exitCode = 1;
}
