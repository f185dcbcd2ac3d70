import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BuildError, Diagnostic, SourceLocation } from "../diagnostics/diagnostic.ts";
import type { Program } from "../kernel/index.ts";
import type { Build, KernelTransform } from "./build.ts";
import { isBuildError, withDiagnostic } from "./failure.ts";
import { dartVersion } from "./sdks.ts";

type KernelLibrary = typeof import("../kernel/index.ts");

const DUMP_FILE = /^\d+-.*\.(before|after)\.txt$/;

/** What one transform did. */
export type TransformReport = {
  readonly plugin: string;
  readonly places: number;
  readonly libraries: number;
};

export interface TransformResult {
  readonly bytes: Uint8Array;
  readonly reports: readonly TransformReport[];
}

/** A transformed kernel that the running program still has libraries from. */
interface Generation {
  readonly bytes: Uint8Array;
  readonly live: Set<string>;
}

/** Runs a build's `transformKernel` taps on a full kernel, and then on each delta of a resident compiler. */
export class KernelTransformer {
  readonly #build: Build;
  readonly #platformPath: string;
  #platform: Uint8Array | undefined;
  #generations: Generation[] = [];

  /** @param platform The path of the platform file that the kernel is compiled against. */
  constructor(build: Build, platform: string) {
    this.#build = build;
    this.#platformPath = platform;
  }

  /**
   * With `incremental`, `bytes` holds only recompiled libraries. The transforms then see the earlier results
   * too, as the running program has them. Without taps nothing is decoded, so any format passes.
   */
  async apply(bytes: Uint8Array, { incremental = false } = {}): Promise<TransformResult> {
    const { transforms } = this.#build;
    if (transforms.length === 0) return { bytes, reports: [] };
    const kernel = await import("../kernel/index.ts");
    const earlier = incremental ? this.#generations : [];
    const program = await this.#read(kernel, bytes, earlier);
    const dump = this.#build.options.dumpKernel ? this.#dumper(kernel, program) : undefined;

    const reports: TransformReport[] = [];
    for (const [index, transform] of transforms.entries()) {
      const name = `${index + 1}-${transform.plugin.replace(/[^\w.-]/g, "_")}`;
      dump?.(`${name}.before.txt`);
      try {
        reports.push(await this.#run(transform, program));
      } finally {
        dump?.(`${name}.after.txt`);
      }
    }

    const written = program.write();
    const uris = program.libraries().map(({ uri }) => uri);
    for (const { live } of earlier) for (const uri of uris) live.delete(uri);
    // The first stays, since it names `main` and may hold the platform.
    const kept = earlier.filter(({ live }, index) => index === 0 || live.size > 0);
    this.#generations = [...kept, { bytes: written, live: new Set(uris) }];
    return { bytes: written, reports };
  }

  async #read(
    { readProgram }: KernelLibrary,
    bytes: Uint8Array,
    earlier: readonly Generation[],
  ): Promise<Program> {
    const platform = (): Uint8Array => {
      this.#platform ??= readFileSync(this.#platformPath);
      return this.#platform;
    };
    try {
      return readProgram(bytes, { platform, earlier: earlier.map((generation) => generation.bytes) });
    } catch (error) {
      if (!isBuildError(error) || error.code !== "kernel-format-unsupported") throw error;
      const plugins = [...new Set(this.#build.transforms.map(({ plugin }) => plugin))].join(", ");
      const context = `The transforms (${plugins}) cannot run with Dart ${await dartVersion(this.#build)}.`;
      throw amend(error, { message: `${context} ${error.message}` });
    }
  }

  async #run({ plugin, run }: KernelTransform, program: Program): Promise<TransformReport> {
    const before = program.changeCount;
    let isVerifying = false;
    try {
      await run(program, this.#build);
      isVerifying = true;
      const libraries = program.verify().length;
      // An edit by plain assignment is found, but not counted.
      return { plugin, libraries, places: Math.max(program.changeCount - before, libraries) };
    } catch (error) {
      if (!isBuildError(error)) throw error;
      const { message, location } = error.diagnostic;
      throw amend(error, {
        ...(location && { location: this.#onDisk(location, program) }),
        ...(isVerifying && {
          plugin,
          hook: "transformKernel",
          message: `Plugin "${plugin}" left the program broken.\n${message}`,
        }),
      });
    }
  }

  /** The kernel knows files by URI, and a release build's are virtual. */
  #onDisk(location: SourceLocation, program: Program): SourceLocation {
    const source = program.source(location.file);
    if (!source) return location;
    const { packages, project } = this.#build;
    const rootUri = this.#build.sourceUri(join(project.root, "_")).slice(0, -1);
    const file = source.fileUri.startsWith(rootUri)
      ? join(project.root, decodeURIComponent(source.fileUri.slice(rootUri.length)))
      : packages.toPath(source.importUri);
    return { ...location, file: file ?? location.file };
  }

  /** The files are written at once, not with the output: they are wanted most when the build fails. */
  #dumper({ print }: KernelLibrary, program: Program): (name: string) => void {
    const { options, project, mode, target } = this.#build;
    const folder = join(options.out ?? join(project.root, "build", mode), "kernel-dump", target.name);
    mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(folder)) if (DUMP_FILE.test(name)) rmSync(join(folder, name));
    this.#build.report({
      code: "kernel-dumped",
      severity: "info",
      message: `The program before and after each transform is in ${folder}.`,
    });
    return (name) => {
      const texts = program.libraries().map((library) => {
        try {
          return print(library);
        } catch (error) {
          return `// ${library.uri} is too broken to print: ${error}\n`;
        }
      });
      writeFileSync(join(folder, name), texts.join("\n"));
    };
  }
}

function amend(error: BuildError, changes: Partial<Diagnostic>): BuildError {
  return withDiagnostic(error, { ...error.diagnostic, ...changes });
}
