import { configDefaults, defineConfig } from "vitest/config";

const FULL = "test/**/*.full.test.ts";

export default defineConfig({
  test: {
    // Tests start real compilers; the limits only catch hangs.
    testTimeout: 300_000,
    hookTimeout: 600_000,
    maxWorkers: "100%",
    projects: [
      {
        extends: true,
        test: { name: "default", include: ["test/**/*.test.ts"], exclude: [...configDefaults.exclude, FULL] },
      },
      { extends: true, test: { name: "full", include: [FULL] } },
    ],
  },
});
