import type { HashedFile } from "../system/digest.ts";

/** What `compileKernel` makes. */
export interface Kernel {
  /** The `.dill` file. */
  readonly file: HashedFile;
  /** The `dart:` libraries that it was compiled against. */
  readonly platform: HashedFile;
  /**
   * How far the kernel has come. An `unlinked` kernel has only the app's libraries. A `linked` one also has the
   * `dart:` libraries, but has not been through type flow analysis. An `optimized` one has been through type flow
   * analysis, and is ready for `gen_snapshot`.
   */
  readonly state: "unlinked" | "linked" | "optimized";
  /** For a `linked` kernel, the flags, such as `--tfa`, that a later tool must pass on when it runs type flow analysis. */
  readonly pendingArgs?: readonly string[];
  /** Set if the file holds only the libraries that a running program must reload. See `Plugin.incremental`. */
  readonly delta?: boolean;
}

/** The files that describe a snapshot's code, for stack traces and reports. They do not ship with the app. */
export interface Symbols {
  /** The ELF file that `--split-debug-info` writes. */
  readonly debugInfo?: HashedFile;
  /** For a Mach-O library, the DWARF file of its dSYM. */
  readonly dsym?: HashedFile;
  /** The map between the real names and the short names that `--obfuscate` gave them. */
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
  | {
      readonly path: string;
      readonly file: HashedFile;
      readonly executable?: boolean;
      /** For code that a browser loads, its source map. It ships only if it is an entry too. */
      readonly sourceMap?: HashedFile | undefined;
    }
  | { readonly path: string; readonly symlink: string };

/** What `package` makes: the plan of one output folder. */
export interface Bundle {
  /** The folder's name under `--out`. */
  readonly directory: string;
  /** For each target in the bundle, the path of its main output. */
  readonly artifacts: Readonly<Record<string, string>>;
  /** The folder's files and links. Each has a `path`, and a `file` or a `symlink`. */
  readonly entries: readonly BundleEntry[];
  /** The command that runs the main output, without the output's own path. It is empty for an executable. */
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
