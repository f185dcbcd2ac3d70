import { repeats } from "./repeats.ts";

type Write = NodeJS.WriteStream["write"];

let reserved: Write | undefined;

/** Keeps standard output for the caller, whose reader is a program. What plugins print goes to standard error. */
export function reserveStdout(): Write {
  reserved ??= process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return reserved;
}

/**
 * Ends the diagnostics so far, and resolves once all that was printed has left the process. Each stream has its own
 * queue, so without this a slow pipe that both share would get a later line of one before an earlier line of the other.
 */
export function flushOutput(): Promise<unknown> {
  repeats.summarize();
  const writers = [
    reserved ?? process.stdout.write.bind(process.stdout),
    process.stderr.write.bind(process.stderr),
  ];
  return Promise.all(writers.map((write) => new Promise((done) => write("", done))));
}
