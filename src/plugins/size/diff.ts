import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { restate } from "./mixins.ts";
import { type Located, largest, leavesOf } from "./ranking.ts";
import type { Part, PartKind, SectionSize, SizeReport, TargetSize } from "./report.ts";

export interface Change {
  readonly before: number;
  readonly after: number;
}

export interface NamedChange extends Change {
  readonly name: string;
}

/** A part of either report. It has no bytes in the one that lacks it. */
export interface ComparedPart {
  readonly name: string;
  readonly kind: PartKind;
  readonly bytes: number;
  readonly before: number;
  readonly children?: readonly ComparedPart[];
}

/** Each list has only what changed, the largest change first. */
export interface TargetDiff {
  readonly target: string;
  readonly bytes: Change;
  readonly zippedBytes: Change;
  /** Packages, and the other groups of code and files. */
  readonly packages: readonly NamedChange[];
  /** The functions, data and files that changed most. */
  readonly symbols: readonly (NamedChange & Pick<Located, "in">)[];
  readonly sections: readonly NamedChange[];
}

const MAX_SYMBOLS = 100;

export const growth = ({ before, after }: Change): number => after - before;

/** The same target in an earlier report. Two reports on one thing each are compared whatever they call it. */
export function counterpart(
  size: TargetSize,
  report: SizeReport,
  earlier: SizeReport,
): TargetSize | undefined {
  if (report.targets.length === 1 && earlier.targets.length === 1) return earlier.targets[0];
  return earlier.targets.find(({ target }) => target === size.target);
}

/** For the targets that both reports have. */
export function diffReports(earlier: SizeReport, report: SizeReport): TargetDiff[] {
  const diffs = report.targets.flatMap((size) => {
    const before = counterpart(size, report, earlier);
    return before ? diffTargets(before, size) : [];
  });
  if (diffs.length > 0) return diffs;
  const names = ({ targets }: SizeReport): string => targets.map(({ target }) => target).join(", ");
  throw new UsageError({
    code: "size-diff-no-target",
    message: `The earlier report is on ${names(earlier)}, and this one on ${names(report)}.`,
    hint: "Choose one of the earlier report's targets with --target.",
  });
}

export function diffTargets(before: TargetSize, after: TargetSize): TargetDiff {
  const contents = compareTargets(before, after).filter(({ kind }) => kind !== "section");
  return {
    target: after.target,
    bytes: { before: before.bytes, after: after.bytes },
    zippedBytes: { before: before.zippedBytes, after: after.zippedBytes },
    packages: changesIn(contents),
    symbols: largest(leavesOf(contents), (part) => Math.abs(part.bytes - part.before), MAX_SYMBOLS).map(
      ({ part, ...place }) => ({ ...place, before: part.before, after: part.bytes }),
    ),
    sections: changesIn(compareSections(before, after)),
  };
}

/** If only one of the two is divided by package, all that they have in common is their sections. */
export function compareTargets(before: TargetSize, after: TargetSize): ComparedPart[] {
  if (before.profiled !== after.profiled) return compareSections(before, after);
  const now = restate(after);
  return compareParts(restate(before, now).parts, now.parts);
}

/** Any edit renumbers the snapshot's objects. That moves a function by up to this much, and a table by up to a hundredth. */
const DRIFT_BYTES = 7;

/** Takes a function or table that has only drifted as unchanged, and leaves that drift out of the parts around it too. */
export function withoutDrift(part: ComparedPart): ComparedPart {
  const { kind, bytes, before } = part;
  if (part.children) {
    const children = part.children.map(withoutDrift);
    const drift = children.reduce(
      (sum, child, index) => sum + child.before - (part.children?.[index]?.before ?? 0),
      0,
    );
    return { ...part, before: before + drift, children };
  }
  const limit = kind === "data" ? Math.max(DRIFT_BYTES, bytes / 100) : kind === "member" ? DRIFT_BYTES : 0;
  return bytes > 0 && before > 0 && Math.abs(bytes - before) <= limit ? { ...part, before: bytes } : part;
}

function compareSections(before: TargetSize, after: TargetSize): ComparedPart[] {
  const asPart = (section: SectionSize): Part => ({ ...section, kind: "section" });
  return compareParts(before.sections.map(asPart), after.sections.map(asPart));
}

function compareParts(before: readonly Part[] = [], after: readonly Part[] = []): ComparedPart[] {
  const keyOf = ({ kind, name }: Part): string => `${kind} ${name}`;
  const unmatched = new Map(before.map((part) => [keyOf(part), part]));
  const kept = after.map((part) => {
    const old = unmatched.get(keyOf(part));
    unmatched.delete(keyOf(part));
    return comparePart(part, old, part);
  });
  return [...kept, ...[...unmatched.values()].map((old) => comparePart(old, old, undefined))];
}

function comparePart({ name, kind }: Part, before: Part | undefined, after: Part | undefined): ComparedPart {
  const children = (before?.children ?? after?.children) && compareParts(before?.children, after?.children);
  return { name, kind, bytes: after?.bytes ?? 0, before: before?.bytes ?? 0, children };
}

function changesIn(parts: readonly ComparedPart[]): NamedChange[] {
  return parts
    .map(({ name, before, bytes }) => ({ name, before, after: bytes }))
    .filter((change) => growth(change) !== 0)
    .sort((a, b) => Math.abs(growth(b)) - Math.abs(growth(a)));
}
