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

/** What compressing the snapshot's data does, or would do. */
export interface CompressionSize {
  readonly applied: boolean;
  readonly inflatedBytes: number;
  /** The data as it is stored or, unless `applied`, as `fast` would store it. */
  readonly deflatedBytes: number;
  /** The memory that the inflated data takes. A universal file inflates only one slice: this is the largest. */
  readonly unevictableBytes: number;
  /** The one that was applied. Reports of dart-build 0.1 lack this field and the next three. */
  readonly kind?: CompressionChoice["kind"];
  /** What the uncompressed data takes in a zip. */
  readonly zippedBytes?: number;
  readonly choices?: readonly CompressionChoice[];
  /** The target's runtime cannot load a compressed library. */
  readonly refused?: boolean;
}

export interface CompressionChoice {
  readonly kind: "fast" | "small";
  /** Of the data. */
  readonly bytes: number;
  readonly startupMs?: number;
}

export const SHRINKING_FLAGS = ["--split-debug-info", "--obfuscate", "--optimize size"] as const;

/** A flag that the build did not use, and about what it would save. */
export interface UnusedFlag {
  readonly flag: (typeof SHRINKING_FLAGS)[number];
  readonly bytes?: number;
}

/** Files with the same contents. `bytes` is the size of one. */
export interface Duplicates {
  readonly bytes: number;
  readonly paths: readonly string[];
}

/** All that one target ships. Both `sections` and `parts` add up to `bytes`. */
export interface TargetSize {
  readonly target: string;
  readonly bytes: number;
  readonly zippedBytes: number;
  readonly sections: readonly SectionSize[];
  readonly compression?: CompressionSize;
  /** Whether `parts` divides the snapshot by package, which takes gen_snapshot's profile or a source map. */
  readonly profiled: boolean;
  readonly parts: readonly Part[];
  readonly unusedFlags?: readonly UnusedFlag[];
  readonly duplicates?: readonly Duplicates[];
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
