type Write = NodeJS.WriteStream["write"];

let reserved: Write | undefined;

/** Keeps standard output for the caller, whose reader is a program. What plugins print goes to standard error. */
export function reserveStdout(): Write {
  reserved ??= process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return reserved;
}

/** Resolves once all that was printed has left the process. */
export function flushOutput(): Promise<unknown> {
  const writers = [
    reserved ?? process.stdout.write.bind(process.stdout),
    process.stderr.write.bind(process.stderr),
  ];
  return Promise.all(writers.map((write) => new Promise((done) => write("", done))));
}
