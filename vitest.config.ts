import { availableParallelism } from "node:os";
import { configDefaults, defineConfig } from "vitest/config";
import { constants } from "./scripts/constants.ts";
import { noSkips } from "./test/support/no-skips.ts";
import { SlowFirst } from "./test/support/slow-first.ts";
import { host, unmet } from "./test/support/systems.ts";

const FULL = "test/**/*.full.test.ts";

export default defineConfig({
  define: constants(),
  test: {
    globalSetup: "test/support/set-up.ts",
    // Tests start real compilers; the limits only catch hangs.
    testTimeout: 300_000,
    hookTimeout: 600_000,
    // Other systems skip tests by their stated conditions.
    reporters: process.env.CI && host === "linux-x64" ? ["default", noSkips] : ["default"],
    // A test spends about a fifth of its time waiting, so one more worker keeps every core busy.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        extends: true,
        test: {
          name: "default",
          globalSetup: [],
          include: ["test/**/*.test.ts"],
          exclude: [...configDefaults.exclude, FULL, ...unmet.flatMap(({ files }) => files)],
        },
      },
      { extends: true, test: { name: "full", globalSetup: [], include: [FULL] } },
    ],
  },
});
