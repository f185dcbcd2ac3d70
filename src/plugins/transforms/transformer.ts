import { readFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import {
  type Fingerprint,
  type Fingerprints,
  type PreviousRun,
  type Program,
  type ReadOptions,
  readProgram,
  sharesNewerFormat,
  splitComponents,
  supportedFormats,
  trimDelta,
  writeReusable,
} from "../../kernel/internal.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { startDump } from "./dump.ts";
import { amend } from "./failure.ts";
import { noteSuspects, type Suspects } from "./folded-branches.ts";
import { NamedDeclarations } from "./named.ts";
import { runTransform, type TransformReport } from "./run-transform.ts";
import { addedSources, locateSources } from "./sources.ts";

export interface TransformResult {
  readonly bytes: Uint8Array;
  readonly reports: readonly TransformReport[];
  /** What must not have been in a condition that the front end deleted. */
  readonly suspects: Suspects;
  /** What a later run needs in order to redo only the libraries that changed. */
  readonly record?: PreviousRun["record"] | undefined;
}

interface ApplyOptions {
  /** Whether the kernel holds only recompiled libraries. The transforms then see the earlier results too. */
  readonly isDelta?: boolean | undefined;
  /** Writes each library as its own component, and copies those that are still right from `previous`. */
  readonly byLibrary?: { readonly previous?: PreviousRun | undefined } | undefined;
}

/** A kernel that the running program still has libraries from. */
interface Generation {
  readonly input: Uint8Array;
  readonly output: Uint8Array;
  /** The URIs of the libraries that no later generation has replaced. */
  readonly live: ReadonlySet<string>;
  /** Of the input, if the transforms allow a later delta to be trimmed. */
  readonly fingerprints: Fingerprints | undefined;
}

/** Runs a build's `transformKernel` taps on a full kernel, and then on each delta of a resident compiler. */
export class KernelTransformer {
  readonly #platformPath: string;
  readonly #components: ReadOptions["components"] = new WeakMap();
  readonly #named = new NamedDeclarations();
  #platform: Uint8Array | undefined;
  #generations: readonly Generation[] = [];
  #accepted: readonly Generation[] = [];

  /** @param platform The path of the platform file that the kernel is compiled against. */
  constructor(platform: string) {
    this.#platformPath = platform;
  }

  async apply(
    bytes: Uint8Array,
    build: Build,
    { isDelta, byLibrary }: ApplyOptions,
  ): Promise<TransformResult> {
    const earlier = isDelta ? this.#generations : [];
    const trimmed = this.#trim(bytes, earlier, build);
    const input = trimmed?.bytes ?? bytes;
    const program = await this.#read(input, earlier, build);
    locateSources(program, build);
    if (byLibrary) program.reuse(byLibrary.previous);

    const warnings: Diagnostic[] = [];
    let result: TransformResult;
    try {
      const findings = await runAll(program, build, warnings);
      result = { ...writeReusable(program, addedSources(program, build)), ...findings };
    } catch (error) {
      // Either the last build's results did not fit after all, or a transform failed. Start again as a clean build.
      if (program.journal.reuse?.keepsAny && !build.signal.aborted)
        return this.apply(bytes, build, { isDelta, byLibrary: {} });
      for (const warning of warnings) build.report(warning);
      throw error;
    }
    for (const warning of warnings) build.report(warning);

    const changed = build.options.hot && this.#named.update(program);
    if (changed) build.requestRestart(`The declaration of ${changed} changed, and a transform uses it.`);

    const replaced = new Set(program.libraries().map(({ uri }) => uri));
    const kept = earlier
      .map((generation) => ({
        ...generation,
        live: new Set([...generation.live].filter((uri) => !replaced.has(uri))),
      }))
      // The first stays, since it names `main` and may hold the platform.
      .filter(({ live }, index) => index === 0 || live.size > 0);
    const fingerprints = program.journal.hasLaterPasses ? undefined : trimmed?.fingerprints;
    this.#generations = [...kept, { input, output: result.bytes, live: replaced, fingerprints }];
    return result;
  }

  /** The running program has taken the results so far. */
  accept(): void {
    this.#accepted = this.#generations;
    this.#named.accept();
  }

  /** Forgets the results since the last `accept`, as the compiler does when the VM refuses a reload. */
  reject(): void {
    this.#generations = this.#accepted;
    this.#named.reject();
  }

  /** Leaves out of a delta what the running program has already. */
  #trim(
    bytes: Uint8Array,
    earlier: readonly Generation[],
    { options, transforms }: Build,
  ): ReturnType<typeof trimDelta> | undefined {
    const format = splitComponents(bytes)[0]?.formatVersion;
    if (!options.hot || !transforms.every(({ perLibrary }) => perLibrary)) return undefined;
    if (!supportedFormats.some(({ version }) => version === format)) return undefined;
    // Until a result is accepted, it is not known what the program has.
    const isSettled = earlier === this.#accepted;
    const running = (uri: string): Fingerprint | undefined =>
      earlier.findLast(({ live }) => live.has(uri))?.fingerprints?.get(uri);
    return trimDelta(bytes, isSettled ? running : undefined, { components: this.#components });
  }

  async #read(bytes: Uint8Array, earlier: readonly Generation[], build: Build): Promise<Program> {
    const platform = (): Uint8Array => {
      this.#platform ??= readFileSync(this.#platformPath);
      return this.#platform;
    };
    try {
      return readProgram(bytes, {
        // A compiler for the web has no other libraries than those in its kernel.
        platform: build.target.embedder === "browser" ? undefined : platform,
        earlier: earlier.map(({ output }) => output),
        earlierUnedited: earlier.map(({ input }) => input),
        components: this.#components,
        tryNewerFormat: sharesNewerFormat(bytes, platform),
      });
    } catch (error) {
      if (!(error instanceof BuildError) || error.code !== "kernel-format-unsupported") throw error;
      const plugins = [...new Set(build.transforms.map(({ plugin }) => plugin))].join(", ");
      const context = `The transforms (${plugins}) cannot run with Dart ${await build.dartVersion()}.`;
      throw amend(error, { message: `${context} ${error.message}` });
    }
  }
}

async function runAll(
  program: Program,
  build: Build,
  warnings: Diagnostic[],
): Promise<Pick<TransformResult, "reports" | "suspects">> {
  const dump = build.options.dumpKernel ? startDump(program, build) : undefined;
  const reports: TransformReport[] = [];
  const suspects: Suspects = {};
  const unedited = build.compileAllBranches && program.edits.unedited();
  for (const [index, transform] of build.transforms.entries()) {
    // Accepting edits encodes each edited library, so neighbouring replace-calls rules share that work.
    if (transform.plugin !== reports.at(-1)?.plugin) program.edits.acceptCodeEdits();
    const name = `${index + 1}-${transform.plugin.replace(/[^\w.-]/g, "_")}`;
    dump?.(`${name}.before.txt`);
    try {
      const { unmatched, edited, ...report } = await runTransform(transform, program, build);
      warnings.push(...unmatched);
      reports.push(report);
      if (unedited && !program.journal.keepsBehavior)
        noteSuspects(suspects, transform.plugin, edited, program, unedited);
    } finally {
      dump?.(`${name}.after.txt`);
    }
  }
  return { reports, suspects };
}
