import { availableParallelism } from "node:os";
import { configDefaults, defineConfig } from "vitest/config";
import { constants } from "./scripts/constants.ts";
import { noSkips } from "./test/support/no-skips.ts";
import { SlowFirst } from "./test/support/slow-first.ts";
import { host, unmet } from "./test/support/systems.ts";

const FULL = "test/**/*.full.test.ts";

/** A project does not extend the root's settings, since it would then ignore `--maxWorkers`. */
const project = (name: string, include: string, exclude: string[] = []) => ({
  define: constants(),
  test: {
    name,
    include: [include],
    exclude: [...configDefaults.exclude, ...exclude],
    // Tests start real compilers; the limits only catch hangs.
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});

export default defineConfig({
  test: {
    globalSetup: "test/support/set-up.ts",
    // Other systems skip tests by their stated conditions.
    reporters: process.env.CI && host === "linux-x64" ? ["default", noSkips] : ["default"],
    // A test spends about a fifth of its time waiting, so one more worker keeps every core busy.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    projects: [
      project("default", "test/**/*.test.ts", [FULL, ...unmet.flatMap(({ files }) => files)]),
      project("full", FULL),
    ],
  },
});
