import type { Reporter } from "vitest/node";

/** Under CI, a test that did not run is a failure. */
export const noSkips: Reporter = {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    for (const { fullName } of skipped) console.error(`Skipped under CI: ${fullName}`);
    if (skipped.length > 0) process.exitCode = 1;
  },
};
