/** The public kernel library, and the parts that only the built-in plugins use. */

export { sharesNewerFormat } from "./binary/newer-format.ts";
export * from "./index.ts";
export { constructorBehind, hoistedIn, loweredTearOffOf, needsLiterals } from "./model/lowerings.ts";
export { writeReusable } from "./model/output.ts";
export { editUsers } from "./model/users.ts";
export type { Fingerprint, Fingerprints } from "./reuse/fingerprint.ts";
export type { PreviousRun } from "./reuse/record.ts";
export { trimDelta } from "./reuse/trim.ts";
