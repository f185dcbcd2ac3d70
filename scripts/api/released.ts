import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../constants.ts";
import { breakingChanges } from "./compare.ts";
import type { Surface } from "./surface.ts";

export const REPORT = join(root, "test/released/api-report.txt");
export const RELEASED = join(root, "test/released/fixtures/api.json");

/** Users get these from dart-build and pass them back. They never make one, so each may gain members. */
const HANDLES = [
  "Build",
  "Target",
  "Sdks",
  "DartSdk",
  "FlutterSdk",
  "Project",
  "PackageConfig",
  "ResolvedOptions",
  "StepContext",
  "PluginHost",
];

/** Changes that the comparison cannot tell are safe. Each needs its reason, and a test of the released use. */
const SAFE: readonly string[] = [
  // It takes any Standard Schema, which a Zod schema is.
  "parseOptions(1): lost the case ZodMiniType<T, unknown, $ZodTypeInternals<T, unknown>>",
];

/** What `current` breaks of the last release. */
export function brokenPromises(current: Surface): string[] {
  const released: Surface = JSON.parse(readFileSync(RELEASED, "utf8"));
  return breakingChanges(released, current, HANDLES).filter((change) => !SAFE.includes(change));
}
