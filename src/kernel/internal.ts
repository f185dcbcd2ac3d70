/** The kernel library, and what the `transforms` plugin needs to redo only what changed. That part is not public. */

export { sharesNewerFormat } from "./binary/newer-format.ts";
export * from "./index.ts";
export { writeReusable } from "./model/output.ts";
export type { PreviousRun } from "./reuse/record.ts";
export { type Fingerprints, trimDelta } from "./reuse/trim.ts";
