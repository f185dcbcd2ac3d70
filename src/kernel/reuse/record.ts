/** What one run of the transforms leaves for the next. It is JSON, and is stored under a key of dart-build's code. */
import type { Miss, Need } from "../model/misses.ts";

/** One call of a transform's work on one library. */
export interface Work {
  readonly note?: unknown;
  readonly places: number;
  readonly paths: readonly (readonly [path: string, need: Need])[];
  readonly misses: readonly Miss[];
}

export interface LibraryRecord {
  /** Of the library that the transforms were given. */
  readonly outline: string;
  readonly detail: string;
  /** By pass, such as `2.0` for the first `eachLibrary` of the third transform. */
  readonly work: Readonly<Record<string, Work>>;
  /** The transforms that changed it, by their indexes. */
  readonly editors: readonly number[];
  /** Which component of the output holds it. */
  readonly component?: number | undefined;
  /** A digest of its declarations after the transforms, if those changed them. */
  readonly shape?: string | undefined;
  /** Whether it is always redone: it was edited outside a pass, or its work added to a library that a transform made. */
  readonly isVolatile?: boolean | undefined;
}

export interface RunRecord {
  readonly version: 1;
  readonly projectUri: string | undefined;
  readonly libraries: Readonly<Record<string, LibraryRecord>>;
  /** The paths that the transforms asked for outside their work on a library. */
  readonly paths: readonly string[];
  /** For the library part of every path that was asked for, the URI that it led to. */
  readonly resolved: Readonly<Record<string, string | null>>;
  /** For each pass, a digest of what the transform's earlier passes returned. */
  readonly passes: Readonly<Record<string, string>>;
}

export interface PreviousRun {
  readonly record: RunRecord;
  readonly bytes: Uint8Array;
}
