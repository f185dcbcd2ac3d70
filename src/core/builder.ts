import { join, relative, resolve, sep } from "node:path";
import { possibleConfigs } from "../config/load.ts";
import type { BuildOptions } from "../config/schema.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { Timeline } from "../system/diagnostics/timeline.ts";
import { Changes } from "./changes.ts";
import { EventLog, type PassResult } from "./event-log.ts";
import { toBuildError } from "./failure.ts";
import { runPass } from "./graph.ts";
import type { Registry } from "./load-plugins.ts";
import type { BuildRequest, PassRequest } from "./request.ts";
import type { Verdict } from "./resident.ts";
import { Residents } from "./residents.ts";
import { BuildFailure, type BuildResult } from "./result.ts";
import { interruptedBy } from "./settle.ts";
import { Setup, SeveralPrograms } from "./setup.ts";

export type { BuildRequest };

/** A project's config, plugins and running tools, kept for any number of passes. */
export interface Builder {
  /** Makes one pass, after any pass that is still running. It rejects with a `BuildFailure` if the build fails. */
  build(request?: BuildRequest): Promise<BuildResult>;
  /** Whether a pass generated this file, and nobody has changed it since. */
  generated(path: string): boolean;
  /** Resolves if something that a plugin keeps with `build.keep()` breaks. The next pass starts another. */
  readonly broken: Promise<Error>;
  /** Interrupts a running pass, calls the `close` hook and ends every tool. */
  close(): Promise<void>;
}

/** @internal */
export class ProjectBuilder implements Builder {
  readonly broken: Promise<Error>;
  readonly #changes = new Changes();
  readonly #residents: Residents;
  readonly #closing = new AbortController();
  #setup: Setup | undefined;
  /** The running program, if there is one, was built with another setup. */
  #outdated = false;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly options: BuildOptions,
    private readonly registry: Registry,
  ) {
    let onBroken: (error: Error) => void;
    this.broken = new Promise((resolve) => {
      onBroken = resolve;
    });
    this.#residents = new Residents((error) => onBroken(error));
  }

  /** All that the passes have read, and where a config would be found. */
  get inputs(): string[] {
    return [...this.#changes.inputs, ...possibleConfigs(this.options)];
  }

  generated(path: string): boolean {
    return this.#changes.isAsWritten(path);
  }

  build(request: PassRequest = {}): Promise<BuildResult> {
    return this.#inTurn(() => this.#build(request));
  }

  /** In a `session`, says whether the program took the last kernel. */
  settle(verdict: Verdict): Promise<void> {
    return this.#inTurn(() => this.#settle(verdict));
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#inTurn(() => this.#residents.close().finally(() => this.#closeSetup()));
  }

  #inTurn<T>(action: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(action);
    this.#turn = result.catch(() => undefined);
    return result;
  }

  async #build(request: PassRequest): Promise<BuildResult> {
    const { keep } = request;
    const settle = async (verdict: Verdict): Promise<void> => {
      if (keep !== "session") await this.#settle(verdict);
    };
    const startedAt = Date.now();
    const log = new EventLog(request.onEvent ?? this.options.onEvent);
    let outcome: PassResult | undefined;
    try {
      const signals = [this.#closing.signal, this.options.signal, request.signal];
      outcome = await interruptedBy(signals, (controller) => this.#attempt(request, log, controller));
      await settle("accept");
      return log.result(true, outcome);
    } catch (cause) {
      if (keep === "nothing" && cause instanceof SeveralPrograms) throw cause;
      const error = toBuildError(cause);
      // An interrupted tool may be half way through a request, so there is no state to go back to.
      if (error.exitCode === 130) await this.#residents.close();
      else await settle("reject");
      throw log.failure(error);
    } finally {
      if (keep !== "nothing") {
        this.#changes.follow(
          this.#toFollow(log.inputs, request),
          startedAt,
          outcome !== undefined && !outcome.reloaded,
        );
        this.#setup?.follow(startedAt);
      }
    }
  }

  /** A session's tool names the sources that have changed, so those of the dependencies need no second look. */
  #toFollow(inputs: Iterable<string>, { keep }: PassRequest): Iterable<string> {
    if (keep !== "session" || !this.#setup) return inputs;
    const workspace = join(this.#setup.project.workspaceRoot, sep);
    return [...inputs].filter((path) => path.startsWith(workspace) || !path.endsWith(".dart"));
  }

  async #attempt(request: PassRequest, log: EventLog, controller: AbortController): Promise<PassResult> {
    const timeline = new Timeline();
    const setup = await this.#setUp(request, log, timeline);
    const shared = { residents: this.#residents, changes: this.#changes, log, timeline, controller };
    const pass = (reload: boolean): Promise<PassResult> =>
      runPass({ ...shared, ...setup.forEntry(request.entry), setup, request: { ...request, reload } });

    this.#changes.look(request.changed?.map((path) => resolve(setup.options.cwd, path)));
    if (!request.reload || !setup.options.hot) return pass(false);
    let restartReason = this.#whyNotReload(setup);
    if (restartReason === undefined) {
      const outcome = await pass(true);
      if (!outcome.reloaded || outcome.restartReason === undefined) return outcome;
      restartReason = outcome.restartReason;
      await this.#settle("reject");
    }
    return { ...(await pass(false)), restartReason };
  }

  /** Reuses the current setup, unless its files have changed or it does not fit the request. */
  async #setUp(request: PassRequest, log: EventLog, timeline: Timeline): Promise<Setup> {
    const { entry = this.options.entry, until = this.options.until } = request;
    const options = { ...this.options, entry, until };
    const changed = this.#setup?.takeChanges() ?? [];
    if (changed.length > 0 && request.keep === "session") log.report(changedTooLate(changed));
    else if (changed.length > 0) {
      this.#outdated = true;
      await this.#residents.close();
      await this.#closeSetup();
    }
    if (request.keep === "tools" || this.#setup?.fits(options) === false) await this.#closeSetup();
    this.#setup ??= await Setup.open(options, this.registry, log.inputs, timeline);
    return this.#setup;
  }

  #whyNotReload({ driver, options }: Setup): string | undefined {
    if (this.#outdated) return "The config or the packages changed.";
    const pinned = this.#changes.pinnedChange;
    if (pinned) return `${relative(options.cwd, pinned)} changed, which a plugin had read.`;
    const plugin = driver.tapping("compileKernel").find(({ incremental }) => !incremental);
    return (
      plugin &&
      `Plugin "${plugin.name}" needs the whole program: it taps compileKernel and is not incremental.`
    );
  }

  async #settle(verdict: Verdict): Promise<void> {
    await this.#residents.settle(verdict);
    if (verdict === "reject") return;
    this.#changes.accept();
    this.#outdated = false;
  }

  async #closeSetup(): Promise<void> {
    const setup = this.#setup;
    this.#setup = undefined;
    await setup?.close();
  }
}

/** One whole build. Whatever goes wrong, it rejects with a `BuildFailure` and leaves nothing running. @internal */
export async function buildOnce(
  options: BuildOptions,
  registry: Registry,
  request: PassRequest = {},
): Promise<BuildResult> {
  const builder = new ProjectBuilder(options, registry);
  const result = await builder.build({ ...request, keep: "nothing" }).catch(async (failure) => {
    await builder.close().catch(() => undefined);
    throw failure;
  });
  await builder.close().catch((cause) => {
    const error = toBuildError(cause);
    options.onEvent?.({ type: "diagnostic", diagnostic: error.diagnostic });
    throw new BuildFailure(error, {
      ...result,
      ok: false,
      diagnostics: [...result.diagnostics, error.diagnostic],
    });
  });
  return result;
}

/** dart-build cannot restart a session's program, which holds the work of the old plugins. */
function changedTooLate(paths: readonly string[]): Diagnostic {
  return {
    code: "config-changed",
    severity: "warning",
    message: `${paths.map((path) => relative(".", path)).join(", ")} changed after the compiler started. The config and the plugins still see the earlier version.`,
    hint: "Stop the app and run it again. A hot restart is not enough.",
  };
}
