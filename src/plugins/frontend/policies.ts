import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { HashedFile } from "../../system/digest.ts";
import { fingerprint, status } from "../../system/files/status.ts";
import type { CompileJob } from "./compiler.ts";
import type { StartingPoint } from "./starting-point.ts";
import type { OpenView } from "./views.ts";

export type Sources = ReadonlySet<string>;

/** When a compiler process that is still running may serve the next compile. */
export interface CompilerPolicy {
  /** Whether a running program accepts or rejects each kernel. Otherwise every kernel counts as accepted. */
  readonly followsVerdicts?: boolean;
  /** The URIs that the running process must compile again, or undefined if the compile needs a new process. */
  changesSinceLastCompile(
    job: CompileJob,
    startingPoint: () => Promise<StartingPoint>,
  ): Promise<readonly string[] | undefined>;
  onNewProcess?(job: CompileJob): void;
  onAccept?(): void;
  /** Gets the sources that the process now holds, and gives those that the result depends on. */
  afterCompile?(sources: Sources, kernel: HashedFile | undefined, view: OpenView): Promise<Sources>;
}

/**
 * For a builder that makes whole programs again and again. Their kernels are cached, so they must equal those of a new
 * process. The running one therefore goes on only from the very output that a new one would start from.
 */
export class RebuildPolicy implements CompilerPolicy {
  #lastOutput: string | undefined;

  async changesSinceLastCompile(
    _job: CompileJob,
    startingPoint: () => Promise<StartingPoint>,
  ): Promise<readonly string[] | undefined> {
    const { from, mayHaveReordered, changedUris } = await startingPoint();
    return from !== undefined && from === this.#lastOutput && !mayHaveReordered ? changedUris : undefined;
  }

  async afterCompile(sources: Sources, kernel: HashedFile | undefined): Promise<Sources> {
    this.#lastOutput = kernel?.digest;
    return sources;
  }
}

/** For many entry points in a row, such as a package's test suites. One process compiles them all, until a source is edited. */
export class SeriesPolicy implements CompilerPolicy {
  /** The fingerprint of each source that the process has read. One that may have changed since then has none. */
  readonly #fingerprints = new Map<string, string | undefined>();
  /** The sources that some output has embedded. */
  readonly #embedded = new Set<string>();
  #startedAt = 0;
  /** The package of the last compile. */
  #root: string | undefined;

  async changesSinceLastCompile(
    { build }: CompileJob,
    startingPoint: () => Promise<StartingPoint>,
  ): Promise<readonly string[] | undefined> {
    // The process may hold none of another package's code, while that package's previous output has nearly all of it.
    if (build.project.root !== this.#root && (await startingPoint()).from) return undefined;
    this.#root = build.project.root;
    this.#startedAt = Date.now();
    const isEdited = [...this.#fingerprints].some(([path, then]) => fingerprint(status(path)) !== then);
    return isEdited ? undefined : [];
  }

  onNewProcess({ build }: CompileJob): void {
    this.#root = build.project.root;
    this.#startedAt = Date.now();
    this.#fingerprints.clear();
    this.#embedded.clear();
  }

  /** A kernel depends on the sources that it embeds, and may depend on any that no kernel embeds, such as an empty part. */
  async afterCompile(sources: Sources, kernel: HashedFile | undefined, view: OpenView): Promise<Sources> {
    for (const path of sources) {
      if (this.#fingerprints.has(path)) continue;
      const stats = status(path);
      this.#fingerprints.set(path, (stats?.ctimeMs ?? 0) < this.#startedAt ? fingerprint(stats) : undefined);
    }
    if (!kernel) return new Set(this.#fingerprints.keys());
    const { embeddedSources } = await import("../../dart/compiler/source-table.ts");
    const embedded = embeddedSources(readFileSync(kernel.path)).flatMap(({ uri }) =>
      uri.startsWith("file:") ? (view.toPath(uri) ?? []) : [],
    );
    for (const path of embedded) this.#embedded.add(path);
    return new Set([...embedded, ...[...sources].filter((path) => !this.#embedded.has(path))]);
  }
}

/** For hot reload. The process always goes on, and is told of each source that the builder or the caller has seen change. */
export class ReloadPolicy implements CompilerPolicy {
  readonly followsVerdicts = true;
  /** A rejected compile brings sources back without listing them again, so none is ever forgotten. */
  readonly #everRead = new Set<string>();
  #last: Sources | undefined;
  /**
   * The compiler takes the edit of a library that nothing imports, and leaves it out of the delta. It does so too when the
   * library is imported again. So such an edit is named in each compile, until the program has it.
   */
  #withheld: readonly string[] = [];
  #asked: readonly string[] = [];
  #stillWithheld: readonly string[] | undefined;

  async changesSinceLastCompile({ build, invalidated = [] }: CompileJob): Promise<readonly string[]> {
    const changed = build.changed.filter((path) => this.#everRead.has(path));
    this.#asked = [
      ...new Set([...invalidated, ...changed.map((path) => pathToFileURL(path).href), ...this.#withheld]),
    ];
    return this.#asked;
  }

  async afterCompile(sources: Sources, kernel: HashedFile | undefined): Promise<Sources> {
    if (sources !== this.#last) for (const path of sources) this.#everRead.add(path);
    this.#last = sources;
    this.#stillWithheld = undefined;
    if (kernel && this.#asked.length > 0) {
      const { embeddedSources } = await import("../../dart/compiler/source-table.ts");
      const embedded = embeddedSources(readFileSync(kernel.path)).filter(({ bytes }) => bytes.length > 0);
      const sent = new Set(embedded.flatMap(({ uri, importUri }) => [uri, importUri]));
      this.#stillWithheld = this.#asked.filter((uri) => !sent.has(uri));
    }
    return this.#everRead;
  }

  onAccept(): void {
    this.#withheld = this.#stillWithheld ?? this.#withheld;
  }
}
