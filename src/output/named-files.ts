import type { ResolvedOptions } from "../config/options.ts";
import { writeAtomically } from "../system/files/atomic.ts";
import { DEPFILE } from "../system/files/depfile.ts";
import { checkDestination, type OutputKind } from "../system/files/destination.ts";

const TRACE: OutputKind = {
  name: "a trace",
  matches: (head) => /^\s*\{.{0,200}"traceEvents"/s.test(head),
};

/** Refuses a wrong `--trace` or `--depfile` before any work. Each is checked again when all inputs are known. */
export function checkNamedFiles({ trace, depfile, defineFiles, configFile }: ResolvedOptions): void {
  const inputs = [configFile ?? [], defineFiles].flat();
  if (trace) checkDestination(trace, TRACE, inputs);
  if (depfile) checkDestination(depfile, DEPFILE, inputs);
}

export function writeTrace(path: string, trace: string, inputs: Iterable<string>): void {
  writeAtomically(checkDestination(path, TRACE, inputs), trace);
}
