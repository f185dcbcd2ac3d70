import type { Build } from "../../core/build.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { Format } from "../../targets/target.ts";
import type { Selection } from "./suites.ts";

export interface DataFiles {
  readonly dir: string;
  readonly globs: readonly string[];
}

/** A small program that the runner loads in place of a suite, and that fails with a given message. */
export interface Placeholder {
  /** Writes its entry point. */
  entry(): string;
  /** Takes its kernel, and the message for each suite that it replaces. */
  take(kernel: HashedFile, messages: ReadonlyMap<string, string>): void;
}

/** What differs between `dart test` and `flutter test`, for one run of one package. */
export interface Runner {
  /** The format of a debug build of such a package. */
  readonly format: Format;
  /** Writes the entry point that is compiled for a suite. */
  entryOf(suite: string): string;
  /** Throws if the package cannot be tested. */
  check?(build: Build): void;
  /** The files that the runner itself gives to every suite. */
  data?(build: Build): readonly DataFiles[];
  /** Called once, as soon as it is known that a suite will run. */
  prepare?(build: Build): Promise<void>;
  /** Takes the finished kernel of a suite that is to run. A runner without this compiles the suites again. */
  take?(suite: string, kernel: HashedFile, build: Build): Promise<void>;
  /** For a runner with `take`: how it is told of the suites that did not compile. */
  readonly placeholder?: Placeholder;
  /** How many characters of a command line are left for the suites' paths. */
  readonly maxPathsLength: number;
  /** Runs the suites, and gives the exit status. `args` are for the runner. Under `--coverage`, it writes `lcov`. */
  run(suites: readonly Selection[], args: readonly string[], lcov: string | undefined): Promise<number>;
}
