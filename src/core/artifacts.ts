import type { HashedFile } from "../system/digest.ts";

/** What `compileKernel` makes. */
export interface Kernel {
  /** The `.dill` file. */
  readonly file: HashedFile;
  /** The `dart:` libraries that it was compiled against. */
  readonly platform: HashedFile;
  /**
   * - `unlinked`: the app's libraries alone.
   * - `linked`: with the platform's, and still to be optimised by `dart compile`.
   * - `optimized`: after the whole-program transformations, ready for `gen_snapshot`.
   */
  readonly state: "unlinked" | "linked" | "optimized";
  /** For a `linked` kernel, the arguments of the transformations that are still to run. */
  readonly pendingArgs?: readonly string[];
  /** Set if the file holds only the libraries that a running program must reload. See `Plugin.incremental`. */
  readonly delta?: boolean;
}

/** What describes a snapshot's code, for stack traces and reports. It does not ship with the app. */
export interface Symbols {
  /** The ELF file of `--split-debug-info`. */
  readonly debugInfo?: HashedFile;
  /** Mach-O: the DWARF file of the library's dSYM. */
  readonly dsym?: HashedFile;
  /** The short names of `--obfuscate`, with the real ones. */
  readonly obfuscationMap?: HashedFile;
  /** gen_snapshot's account of every byte, in V8's heap snapshot format. */
  readonly sizeProfile?: HashedFile;
}

/** What `genSnapshot` makes. An `executable` comes from `dart compile exe` and needs no more work. */
export interface Snapshot extends Symbols {
  /** What kind of file it is. */
  readonly format: "elf" | "macho" | "assembly" | "executable";
  /** The machine code, or assembly text for it. */
  readonly file: HashedFile;
}

/** What `assemble` makes: code that a runtime loads. */
export interface Library extends Symbols {
  /** What kind of file it is. */
  readonly format: "elf" | "macho" | "executable";
  /** The library or executable. */
  readonly file: HashedFile;
  /** The ELF build id or Mach-O UUID, in hex. */
  readonly buildId?: string;
}

/** One file of an output folder. `path` is relative to that folder, with forward slashes. */
export type BundleEntry =
  | { readonly path: string; readonly file: HashedFile; readonly executable?: boolean }
  | { readonly path: string; readonly symlink: string };

/** What `package` makes: the plan of one output folder. */
export interface Bundle {
  /** The folder's name under `--out`. */
  readonly directory: string;
  /** For each target in the bundle, the path of its main output. */
  readonly artifacts: Readonly<Record<string, string>>;
  /** The folder's files and links. Each has a `path`, and a `file` or a `symlink`. */
  readonly entries: readonly BundleEntry[];
  /** The command that runs the main output, up to its path; empty for an executable. */
  readonly launcher?: readonly string[];
}

/** A target's part of an output folder on disk. */
export interface Output {
  /** The target's name. */
  readonly target: string;
  /** The folder's path. In `verify` it is a staging folder, and in `done` the final one. */
  readonly directory: string;
  /** The executable, library or kernel file, or the `App.framework` folder. */
  readonly artifact: string;
  /** The ELF build id or Mach-O UUID of the target's machine code, in hex. A crash report names its build by it. */
  readonly buildId?: string | undefined;
  /** The plan that the folder was written from. */
  readonly bundle: Bundle;
}
