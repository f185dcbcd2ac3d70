import { resolve } from "node:path";
import { posixRelative } from "../../system/files/paths.ts";

/** The part of an event of the runner's JSON reporter that matters here. */
interface ReportEvent {
  readonly type: string;
  readonly suite?: { readonly id: number; readonly path: string };
  readonly group?: { readonly suiteID: number; readonly parentID: number | null; readonly testCount: number };
  readonly test?: { readonly id: number; readonly suiteID: number };
  readonly testID?: number;
  readonly result?: string;
  readonly hidden?: boolean;
  readonly success?: boolean | null;
}

interface Tally {
  readonly path: string;
  expected?: number;
  finished: number;
  running: number;
  failed: boolean;
}

/** What a run has shown of its suites. One that was not run to its end may be in neither list. */
export interface Verdicts {
  readonly passed: readonly string[];
  readonly failed: readonly string[];
}

/**
 * A suite has passed if it ran to its end without a failure, or if the runner left it out by its annotations. A report
 * that is cut short, or that does not fit the `due` suites, shows no pass.
 */
export function readVerdicts(
  report: string,
  root: string,
  due: readonly string[],
  failFast: boolean,
): Verdicts {
  const events = parse(report);
  const suites = new Map<number, Tally>();
  const owners = new Map<number | undefined, Tally | undefined>();
  for (const { type, suite, group, test, testID, result, hidden } of events) {
    if (suite)
      suites.set(suite.id, {
        path: posixRelative(root, resolve(root, suite.path)),
        finished: 0,
        running: 0,
        failed: false,
      });
    if (test) owners.set(test.id, suites.get(test.suiteID));
    const tally = group ? suites.get(group.suiteID) : owners.get(test?.id ?? testID);
    if (!tally) continue;
    if (group?.parentID === null) tally.expected = group.testCount;
    if (type === "testStart") tally.running++;
    if (type === "testDone") tally.running--;
    if (type === "testDone" && !hidden) tally.finished++;
    // A test may still throw after it is done.
    tally.failed ||= type === "error" || (type === "testDone" && result !== "success");
  }
  const all = [...suites.values()];
  const pathsOf = (tallies: readonly Tally[]): string[] =>
    due.filter((path) => tallies.some((tally) => tally.path === path));
  const failed = pathsOf(all.filter((tally) => tally.failed));
  const unfinished = pathsOf(
    all.filter(({ running, finished, expected = 0 }) => running > 0 || finished < expected),
  );
  const success = events.find(({ type }) => type === "done")?.success;
  const isExplained =
    success === true || (success === false && !failFast && failed.length + unfinished.length > 0);
  const fits = isExplained && all.every(({ path }) => due.includes(path));
  return {
    passed: fits ? due.filter((path) => !failed.includes(path) && !unfinished.includes(path)) : [],
    failed,
  };
}

/** The last line of an interrupted run may be incomplete. */
function parse(report: string): ReportEvent[] {
  return report.split("\n").flatMap((line) => {
    try {
      return JSON.parse(line) ?? [];
    } catch {
      return [];
    }
  });
}
