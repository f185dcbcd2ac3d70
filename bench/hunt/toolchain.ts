/** Without a new line of output for this long, a program is taken to be in an endless loop. */
export const PATIENCE_MS = 20_000;

/** One way to run the finished program. */
export interface Runner {
  readonly name: string;
  /** `crash` says how the program ended. It is undefined for one that had to be stopped. */
  run(argument: string): Promise<{ stdout: string; crash: string | undefined }>;
}

/** The tools of one back end, at work in a folder of their own. */
export interface Toolchain {
  readonly dir: string;
  /** The `dart:` libraries, if a kernel does not hold them. */
  readonly platform?: Buffer;
  compile(entry: string, packages: string): Promise<Buffer>;
  /** Gives what went wrong, if anything did. If a problem is `sought`, it may stop after the tool that had it. */
  finish(kernel: Uint8Array, sought?: string): Promise<string | undefined>;
  /** They must all print the same. */
  readonly runners: readonly Runner[];
}
