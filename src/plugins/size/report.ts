/** The stored form of a size report. docs/size.md describes each field. */

export const REPORT_FORMAT = "dart-build-size";
export const REPORT_VERSION = 1;

export type PartKind =
  "package" | "library" | "class" | "member" | "data" | "group" | "folder" | "file" | "section";

/** Some of a target's bytes. Its children, if it has any, add up to it exactly, the largest first. */
export interface Part {
  readonly name: string;
  readonly kind: PartKind;
  readonly bytes: number;
  readonly children?: readonly Part[];
}

export interface SectionSize {
  readonly name: string;
  readonly bytes: number;
}

/** What deflating the snapshot's data does, or would do. */
export interface CompressionSize {
  readonly applied: boolean;
  readonly inflatedBytes: number;
  readonly deflatedBytes: number;
  /** The memory that the inflated data takes. A universal file inflates only one slice: this is the largest. */
  readonly unevictableBytes: number;
}

/** All that one target ships. Both `sections` and `parts` add up to `bytes`. */
export interface TargetSize {
  readonly target: string;
  readonly bytes: number;
  readonly zippedBytes: number;
  readonly sections: readonly SectionSize[];
  readonly compression?: CompressionSize;
  /** Whether `parts` divides the snapshot by package, which takes gen_snapshot's profile. */
  readonly profiled: boolean;
  readonly parts: readonly Part[];
}

export interface SizeReport {
  readonly format: typeof REPORT_FORMAT;
  readonly version: typeof REPORT_VERSION;
  /** Of the project or the file. */
  readonly name: string;
  /** This and `sections` are sums over the targets. */
  readonly bytes: number;
  readonly sections: readonly SectionSize[];
  readonly targets: readonly TargetSize[];
}

export function createReport(name: string, targets: readonly TargetSize[]): SizeReport {
  const sections = mergeSections(targets.flatMap((target) => target.sections));
  return { format: REPORT_FORMAT, version: REPORT_VERSION, name, bytes: total(targets), sections, targets };
}

/** It holds no time and no absolute path, so equal builds have equal reports. */
export function renderReport(report: SizeReport): string {
  return `${JSON.stringify(report)}\n`;
}

export function total(items: readonly { readonly bytes: number }[]): number {
  return items.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** Adds up those of one name, and drops the empty. */
export function mergeSections(sections: readonly SectionSize[]): SectionSize[] {
  const sums = new Map<string, number>();
  for (const { name, bytes } of sections) sums.set(name, (sums.get(name) ?? 0) + bytes);
  return [...sums].map(([name, bytes]) => ({ name, bytes })).filter(({ bytes }) => bytes > 0);
}

/** The name of a package's part: `image` gives `package:image`, and `dart:io` stays. */
export function packagePartName(name: string): string {
  return /^(package|dart):/.test(name) ? name : `package:${name}`;
}
