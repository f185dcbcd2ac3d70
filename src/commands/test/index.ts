/** `dart-build test`: compiles each suite in a pass of the pipeline, and leaves the running to Dart's or Flutter's runner. */

export type { PackageResult, TestListener, TestPlan, TestRequest } from "./request.ts";
export { runTests } from "./run.ts";
export { watchTests } from "./watch.ts";
