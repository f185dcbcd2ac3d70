import type { Part, TargetSize } from "./report.ts";

/** What the page's script is given. */
export interface PageData {
  readonly name: string;
  readonly targets: readonly PageTarget[];
}

export interface PageTarget extends TargetSize {
  readonly parts: readonly PagePart[];
  /** From the earlier report, if there is one. */
  readonly before?: Pick<TargetSize, "bytes" | "zippedBytes" | "sections">;
  /** Why the parts have no `before`, although there is an earlier report. */
  readonly uncompared?: string;
}

export interface PagePart extends Part {
  /** Absent unless the earlier report has parts of the same sort. */
  readonly before?: number;
  readonly children?: readonly PagePart[];
}
