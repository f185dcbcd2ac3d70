import { writeAtomically } from "../files/atomic.ts";
import { checkDestination, type OutputKind } from "./destination.ts";

export const TRACE: OutputKind = {
  name: "a trace",
  matches: (head) => /^\s*\{.{0,200}"traceEvents"/s.test(head),
};

export function writeTrace(path: string, trace: string, inputs: Iterable<string>): void {
  writeAtomically(checkDestination(path, TRACE, inputs), trace);
}
