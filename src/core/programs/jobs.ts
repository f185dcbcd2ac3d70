import { availableParallelism, totalmem } from "node:os";

/** About what type flow analysis takes for an app with the whole Flutter framework. */
const BYTES_PER_BUILD = 1.5e9;

/** How many of `count` builds run side by side, and how many of the `jobs` each one gets. */
export function shareJobs(
  count: number,
  jobs: number = availableParallelism(),
): { atOnce: number; jobsEach: number } {
  const atOnce = Math.max(1, Math.min(jobs, count, Math.floor(usableMemory() / BYTES_PER_BUILD)));
  return { atOnce, jobsEach: Math.max(1, Math.floor(jobs / atOnce)) };
}

/** On macOS, Node counts only the pages that are free, and the system keeps few of those. */
function usableMemory(): number {
  return process.platform === "darwin" ? totalmem() / 2 : process.availableMemory();
}
