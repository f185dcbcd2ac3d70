import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { digestData } from "../../cache/digest.ts";
import type { Registry } from "../../config/plugins.ts";
import type { BuildOptions } from "../../config/schema.ts";
import { toBuildError } from "../../contract/failure.ts";
import { Journal } from "../../core/result.ts";
import { type Host, Session } from "../../core/session.ts";
import type { TargetBuild } from "../../core/target-build.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { writeAtomically } from "../../files/atomic.ts";
import { KernelTransformer } from "../../plugins/transforms/transformer.ts";

/** Each is as large as the app's kernel, and there is one for each set of defines. */
const KEPT_STATES = 6;

/** A build says each thing once. Here the same mistake can be made again, and is forgotten once it is told. */
export class ResidentJournal extends Journal {
  override report(diagnostic: Diagnostic): void {
    this.diagnostics.push(diagnostic);
  }

  take(): Diagnostic[] {
    return this.diagnostics.splice(0);
  }
}

/** The compiler's own last output, which lets its next start skip what has not changed. */
export interface CompilerState {
  /** For `--initialize-from-dill`. It is a copy, since another process may replace the original at any time. */
  readonly path: string;
  /** Takes an untransformed kernel of the whole program. */
  save(kernel: string): void;
}

/** A project's config and plugins, kept loaded for a compiler that stays running. */
export class ResidentSession {
  readonly build: TargetBuild;
  #transformer: KernelTransformer | undefined;

  static async open(
    options: BuildOptions,
    registry: Registry,
    journal: ResidentJournal,
    host?: Host,
  ): Promise<ResidentSession> {
    const session = await Session.open(options, registry, journal, host);
    try {
      const resident = new ResidentSession(session, journal);
      await session.call("run", resident.build);
      return resident;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  private constructor(
    private readonly session: Session,
    readonly journal: ResidentJournal,
  ) {
    this.build = session.builds[0] as TargetBuild;
  }

  /** The config, the plugins, the files that they read, and what decides the packages. */
  get setupFiles(): string[] {
    return [...this.session.inputs].filter((path) => !path.endsWith(".dart"));
  }

  /** The path of a scratch file that is gone when the session closes. */
  path(name: string): string {
    return join(this.session.workDir, name);
  }

  /** Adds the plugins' sources, and lets them change the arguments. */
  compilerArgs(args: readonly string[]): Promise<readonly string[]> {
    const sources = this.build.sources.flatMap((uri) => ["--source", uri]);
    return this.session.call("toolArgs", [...args, ...sources], "frontend_server", this.build);
  }

  /** `identity` is all that the compiler does not notice a change of: it only compares the sources. */
  compilerState(identity: unknown, platform: string): CompilerState {
    const { project, options } = this.build;
    const path = this.path("initial.dill");
    if (!options.cache || !project.pubspec || !existsSync(platform)) return { path, save: () => undefined };
    const dir = join(project.workspaceRoot, ".dart_tool", "dart_build", "compiler");
    const kept = join(
      dir,
      `${digestData([1, identity, this.session.digests.ofPath(platform)]).slice(0, 16)}.dill`,
    );
    ignoringFailure(() => copyFileSync(kept, path));
    const save = (kernel: string): void =>
      ignoringFailure(() => {
        writeAtomically(kept, readFileSync(kernel));
        const files = readdirSync(dir).map((name) => ({
          path: join(dir, name),
          at: statSync(join(dir, name)).mtimeMs,
        }));
        for (const old of files.sort((a, b) => b.at - a.at).slice(KEPT_STATES)) rmSync(old.path);
      });
    return { path, save };
  }

  /** The kernel after the transforms, or undefined if they failed. The journal has what they said. */
  async transform(
    kernel: Uint8Array,
    platform: string,
    incremental: boolean,
  ): Promise<Uint8Array | undefined> {
    this.#transformer ??= new KernelTransformer(this.build, platform);
    try {
      const { bytes } = await this.#transformer.apply(kernel, { incremental });
      return this.journal.diagnostics.some(({ severity }) => severity === "error") ? undefined : bytes;
    } catch (error) {
      this.journal.report(toBuildError(error).diagnostic);
      return undefined;
    }
  }

  /** Follows the compiler's `accept` and `reject`, so that transforms see what the program really runs. */
  settle(verdict: "accept" | "reject"): void {
    this.#transformer?.[verdict]();
  }

  close(): Promise<void> {
    this.session.abort(new Error("The session was closed."));
    return this.session.close();
  }
}

/** The state only saves time, so a missing one or a read-only checkout is no error. */
function ignoringFailure(action: () => void): void {
  try {
    action();
  } catch {}
}
