import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import {
  type Build,
  BuildError,
  type Diagnostic,
  type KernelTransform,
  type SourceLocation,
} from "../../api.ts";
import type { Library, Program } from "../../kernel/index.ts";

type KernelLibrary = typeof import("../../kernel/index.ts");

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
  readonly live: readonly string[];
}

/** Runs a build's `transformKernel` taps on a full kernel, and then on each delta of a resident compiler. */
export class KernelTransformer {
  #build: Build;
  readonly #platformPath: string;
  #platform: Uint8Array | undefined;
  #generations: readonly Generation[] = [];
  #accepted: readonly Generation[] = [];

  /** @param platform The path of the platform file that the kernel is compiled against. */
  constructor(build: Build, platform: string) {
    this.#build = build;
    this.#platformPath = platform;
  }

  /**
   * With `incremental`, `bytes` holds only recompiled libraries. The transforms then see the earlier results
   * too, as the running program has them. Without taps nothing is decoded, so any format passes. A later pass
   * gives its own `build`.
   */
  async apply(
    bytes: Uint8Array,
    { incremental = false, build = this.#build }: { incremental?: boolean; build?: Build } = {},
  ): Promise<TransformResult> {
    this.#build = build;
    const { transforms } = this.#build;
    if (transforms.length === 0) return { bytes, reports: [] };
    const kernel = await import("../../kernel/index.ts");
    const earlier = incremental ? this.#generations : [];
    const program = await this.#read(kernel, bytes, earlier);
    program.projectUri = this.#projectUri(program);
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

    const written = program.writeVerified(this.#addedSources(program));
    const replaced = new Set(program.libraries().map(({ uri }) => uri));
    const kept = earlier
      .map((generation) => ({ ...generation, live: generation.live.filter((uri) => !replaced.has(uri)) }))
      // The first stays, since it names `main` and may hold the platform.
      .filter(({ live }, index) => index === 0 || live.length > 0);
    this.#generations = [...kept, { bytes: written, live: [...replaced] }];
    return { bytes: written, reports };
  }

  /** The running program has taken the results so far. */
  accept(): void {
    this.#accepted = this.#generations;
  }

  /** Forgets the results since the last `accept`, as the compiler does when the VM refuses a reload. */
  reject(): void {
    this.#generations = this.#accepted;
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
      if (!(error instanceof BuildError) || error.code !== "kernel-format-unsupported") throw error;
      const plugins = [...new Set(this.#build.transforms.map(({ plugin }) => plugin))].join(", ");
      const context = `The transforms (${plugins}) cannot run with Dart ${await this.#build.dartVersion()}.`;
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
      if (!(error instanceof BuildError)) throw error;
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

  #addedSources(program: Program): Library[] {
    const plain = this.#plainProjectUri();
    return this.#build.sources.flatMap(
      (uri) => program.findLibrary(uri.replace(plain, () => program.projectUri ?? plain)) ?? [],
    );
  }

  #plainProjectUri(): string {
    return this.#build.sourceUri(join(this.#build.project.root, "_")).slice(0, -1);
  }

  /** The kernel knows files by URI, and a release build's are virtual. */
  #onDisk(location: SourceLocation, program: Program): SourceLocation {
    const source = program.source(location.file);
    if (!source) return location;
    const { packages, project } = this.#build;
    const path = program.pathOf(source.fileUri);
    const file = path === undefined ? packages.toPath(source.importUri) : join(project.root, path);
    return { ...location, file: file ?? location.file };
  }

  /** A virtual root starts above the project if its relative imports lead there; the entry shows how far. */
  #projectUri(program: Program): string {
    const { root, entry } = this.#build.project;
    const plain = this.#plainProjectUri();
    const inUri = (path: string): string =>
      this.#build.sourceUri(join(root, "_", path)).slice(plain.length + 2);
    const folders = root.split(sep).map((name) => `${inUri(name)}/`);
    const widened = folders.map((_, index) => plain + folders.slice(-1 - index).join(""));
    const entryPath = inUri(relative(root, entry));
    return [plain, ...widened].find((uri) => program.source(uri + entryPath)) ?? plain;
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
  return Object.assign(error, { diagnostic: { ...error.diagnostic, ...changes } });
}
