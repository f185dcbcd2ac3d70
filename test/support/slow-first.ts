import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The slowest files, and short ones that take half a minute. */
const SLOW = [
  "targets/gradle",
  "remote/servers",
  "transforms/by-library",
  "build/replacing",
  "cache/faults",
  "kernel/bad-input",
  "cli/installed",
  "cache/random-edits",
  "cache/reproducible",
  "cache/incremental",
  "build/example",
];

/**
 * Starts the slow files first, so that no run ends with one core at work. Vitest does that itself from the times
 * of its last run, but a new checkout has none, and a file's size says little about its time.
 */
export class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => {
      const index = SLOW.findIndex((name) => moduleId.endsWith(`/test/${name}.full.test.ts`));
      return index < 0 ? SLOW.length : index;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
