import { targetsFor } from "./index.ts";

/** The name of every target, of a Flutter project or a plain Dart package. */
export const targetNames: readonly string[] = [
  ...new Set([...targetsFor(false), ...targetsFor(true)].map(({ name }) => name)),
];
