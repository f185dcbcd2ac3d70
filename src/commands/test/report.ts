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

/**
 * Those of the `due` suites that ran to their end without a failure, or that the runner left out by their
 * annotations. A report that is cut short, or that does not fit them, shows none.
 */
export function passedSuites(
  report: string,
  root: string,
  due: readonly string[],
  failFast: boolean,
): string[] {
  const events = parse(report);
  const success = events.find(({ type }) => type === "done")?.success;
  if (typeof success !== "boolean" || (failFast && !success)) return [];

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
  const isSpoilt = ({ failed, running, finished, expected = 0 }: Tally): boolean =>
    failed || running > 0 || finished < expected;
  const all = [...suites.values()];
  const spoilt = new Set(all.filter(isSpoilt).map(({ path }) => path));
  const fits = all.every(({ path }) => due.includes(path)) && (success || spoilt.size > 0);
  return fits ? due.filter((path) => !spoilt.has(path)) : [];
}

function parse(report: string): ReportEvent[] {
  try {
    return report.split("\n").flatMap((line) => (line.trim() ? JSON.parse(line) : []));
  } catch {
    return [];
  }
}
