import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import type { Build } from "../../core/build.ts";
import type { Fingerprints, Library, PreviousRun, Program } from "../../kernel/internal.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { amend } from "./failure.ts";
import { runTransform } from "./run-transform.ts";

type KernelLibrary = typeof import("../../kernel/internal.ts");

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
  /** @internal What a later `apply` needs to redo only what changed. */
  readonly record?: PreviousRun["record"] | undefined;
}

interface ApplyOptions {
  readonly incremental?: boolean | undefined;
  readonly build?: Build;
  /** @internal Writes each library apart, and takes those that are still right from `previous`. */
  readonly byLibrary?: { readonly previous?: PreviousRun | undefined } | undefined;
}

/** A transformed kernel that the running program still has libraries from. */
interface Generation {
  readonly bytes: Uint8Array;
  readonly live: ReadonlySet<string>;
  /** Of what it was made from, if the transforms let a later delta be trimmed. */
  readonly fingerprints: Fingerprints | undefined;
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
  async apply(bytes: Uint8Array, options: ApplyOptions = {}): Promise<TransformResult> {
    const { incremental = false, build = this.#build, byLibrary } = options;
    this.#build = build;
    if (build.transforms.length === 0) return { bytes, reports: [] };
    const kernel = await import("../../kernel/internal.ts");
    const earlier = incremental ? this.#generations : [];
    const trimmed = this.#trim(kernel, bytes, earlier);
    const program = await this.#read(kernel, trimmed?.bytes ?? bytes, earlier);
    program.projectUri = this.#projectUri(program);
    program.fileOf = ({ fileUri, importUri }) => {
      const path = program.pathOf(fileUri);
      return path === undefined ? build.packages.toPath(importUri) : join(build.project.root, path);
    };
    if (byLibrary) program.reuse(byLibrary.previous);

    const warnings: Diagnostic[] = [];
    let result: TransformResult;
    try {
      const reports = await this.#runAll(kernel, program, warnings);
      result = { ...kernel.writeReusable(program, this.#addedSources(program)), reports };
    } catch (error) {
      // The earlier results did not fit after all, or the transform failed: then it must fail as in a clean build.
      if (program.journal.reuse?.keepsAny && !build.signal.aborted)
        return this.apply(bytes, { ...options, byLibrary: {} });
      for (const warning of warnings) build.report(warning);
      throw error;
    }
    for (const warning of warnings) build.report(warning);

    const replaced = new Set(program.libraries().map(({ uri }) => uri));
    const kept = earlier
      .map((generation) => ({
        ...generation,
        live: new Set([...generation.live].filter((uri) => !replaced.has(uri))),
      }))
      // The first stays, since it names `main` and may hold the platform.
      .filter(({ live }, index) => index === 0 || live.size > 0);
    const fingerprints = program.journal.hasLaterPasses ? undefined : trimmed?.fingerprints;
    this.#generations = [...kept, { bytes: result.bytes, live: replaced, fingerprints }];
    return result;
  }

  /** The running program has taken the results so far. */
  accept(): void {
    this.#accepted = this.#generations;
  }

  /** Forgets the results since the last `accept`, as the compiler does when the VM refuses a reload. */
  reject(): void {
    this.#generations = this.#accepted;
  }

  /** Leaves out of a delta what the running program has already. A full kernel stays whole, and is only fingerprinted. */
  #trim(
    { trimDelta, splitComponents, supportedFormats }: KernelLibrary,
    bytes: Uint8Array,
    earlier: readonly Generation[],
  ): ReturnType<KernelLibrary["trimDelta"]> | undefined {
    const { options, transforms } = this.#build;
    const format = splitComponents(bytes)[0]?.formatVersion;
    if (!options.hot || !transforms.every(({ perLibrary }) => perLibrary)) return undefined;
    if (!supportedFormats.some(({ version }) => version === format)) return undefined;
    // Until a result is accepted, it is not known what the program has.
    const settled = earlier === this.#accepted ? earlier : [];
    return trimDelta(bytes, (uri) => settled.findLast(({ live }) => live.has(uri))?.fingerprints?.get(uri));
  }

  async #read(
    { readProgram, sharesNewerFormat }: KernelLibrary,
    bytes: Uint8Array,
    earlier: readonly Generation[],
  ): Promise<Program> {
    const platform = (): Uint8Array => {
      this.#platform ??= readFileSync(this.#platformPath);
      return this.#platform;
    };
    try {
      return readProgram(bytes, {
        platform,
        earlier: earlier.map((generation) => generation.bytes),
        tryNewerFormat: sharesNewerFormat(bytes, platform),
      });
    } catch (error) {
      if (!(error instanceof BuildError) || error.code !== "kernel-format-unsupported") throw error;
      const plugins = [...new Set(this.#build.transforms.map(({ plugin }) => plugin))].join(", ");
      const context = `The transforms (${plugins}) cannot run with Dart ${await this.#build.dartVersion()}.`;
      throw amend(error, { message: `${context} ${error.message}` });
    }
  }

  async #runAll(kernel: KernelLibrary, program: Program, warnings: Diagnostic[]): Promise<TransformReport[]> {
    const dump = this.#build.options.dumpKernel ? this.#dumper(kernel, program) : undefined;
    const reports: TransformReport[] = [];
    for (const [index, transform] of this.#build.transforms.entries()) {
      const name = `${index + 1}-${transform.plugin.replace(/[^\w.-]/g, "_")}`;
      dump?.(`${name}.before.txt`);
      try {
        const { unmatched, ...report } = await runTransform(transform, program, this.#build);
        warnings.push(...unmatched);
        reports.push(report);
      } finally {
        dump?.(`${name}.after.txt`);
      }
    }
    return reports;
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
