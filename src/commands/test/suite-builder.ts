import { join } from "node:path";
import {
  type Builder,
  BuildFailure,
  type BuildOptions,
  type BuildResult,
  createBuilder,
} from "../../builds.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import { compileInSeries } from "../../plugins/frontend/index.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { digestData } from "../../system/digest.ts";
import { hostTargetName } from "../../targets/index.ts";
import { codeOf, dataDigest } from "./fingerprint.ts";
import type { Runner } from "./runner.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import { hasTestOn, type Suite } from "./suites.ts";

interface Judged {
  /** A digest of all that its result is taken to depend on. */
  readonly key: string;
  /** The part of that which is read while it runs. */
  readonly data: string;
  readonly skipped: boolean;
  readonly compiled: boolean;
}

export interface BuiltSuite extends Suite, Judged {
  readonly diagnostics: readonly Diagnostic[];
}

export interface SuiteSetting {
  readonly root: string;
  readonly options: BuildOptions;
  readonly runner: Runner;
  readonly settings: RunnerSettings;
  /** Is told of every file and folder that a pass read, and whether a plugin has generated it. */
  track(path: string, generated: boolean): void;
  /** Whether to skip a suite. `hasPassed` asks the caches. */
  skips(suite: Suite, key: string, hasPassed: () => Promise<boolean>): boolean | Promise<boolean>;
}

/** What a pass does before its compile, with the compiler's own kernel, and with the finished one. */
interface Task {
  before?(build: Build): Promise<void>;
  compiled?(kernel: Kernel): void;
  finished?(kernel: Kernel, build: Build): Promise<void>;
}

/** Changes whenever a record of an earlier version could mean something else. */
const RECORD_VERSION = 1;
const NO_RECORD = new Error("The suite has not passed.");

/** Takes one package's suites through the pipeline, a pass for each. */
export class SuiteBuilder {
  #builder: Builder;
  #task: Task = {};

  constructor(private readonly setting: SuiteSetting) {
    this.#builder = this.#open({});
  }

  /** A fault of the suite's own comes back in `diagnostics`. One that every suite would have is thrown. */
  async build(suite: Suite): Promise<BuiltSuite> {
    const { root, runner } = this.setting;
    let unbuilt: Judged | undefined;
    let built: Judged | undefined;
    try {
      const { diagnostics } = await this.#pass(runner.entryOf(suite.path), {
        // A suite that does not compile can only pass if the runner leaves it out, as its own text decides.
        before: async (build) => {
          const judged = this.#judge(suite, this.#dataOf(suite, build), undefined, build);
          const skipped = hasTestOn(join(root, suite.path)) && (await this.#skips(suite, judged, build));
          unbuilt = { ...judged, skipped };
          if (skipped) throw new Error("The runner will not load it.");
        },
        finished: async (kernel, build) => {
          const code = await codeOf(kernel, build);
          const judged = this.#judge(suite, (unbuilt as Judged).data, code, build);
          built = { ...judged, skipped: await this.#skips(suite, judged, build) };
          if (!built.skipped) await runner.take?.(suite.path, kernel.file, build);
        },
      });
      return { ...suite, ...(built as Judged), diagnostics };
    } catch (error) {
      if (!(error instanceof BuildFailure) || !unbuilt || error.exitCode !== 1) throw error;
      return { ...suite, ...unbuilt, diagnostics: error.result.diagnostics };
    }
  }

  /** Gives the runner something to load for each suite that did not compile. */
  async standInFor(messages: ReadonlyMap<string, string>): Promise<void> {
    const { runner } = this.setting;
    if (messages.size === 0 || !runner.takeFailures) return;
    await this.#errand({ compiled: (kernel) => runner.takeFailures?.(kernel.file, messages) });
  }

  /** Notes that these suites have passed, unless their data changed while they ran. */
  async record(suites: readonly BuiltSuite[]): Promise<readonly Diagnostic[]> {
    if (suites.length === 0) return [];
    const { diagnostics } = await this.#errand({
      before: async (build) => {
        for (const suite of suites)
          if (this.#dataOf(suite, build) === suite.data) await passRecord(suite.key, build, () => true);
      },
    });
    return diagnostics.filter(({ code }) => code.includes("cache"));
  }

  close(): Promise<void> {
    return this.#builder.close();
  }

  /** Steps belong to a pass, so this makes one. That a plugin fails on its entry point says nothing about the tests. */
  #errand(task: Task): Promise<BuildResult> {
    return this.#pass(this.setting.runner.spareEntry(), task).catch((error) =>
      error instanceof BuildFailure && error.exitCode !== 130 ? error.result : Promise.reject(error),
    );
  }

  async #pass(entry: string, task: Task): Promise<BuildResult> {
    let result: BuildResult | undefined;
    this.#task = task;
    try {
      result = await this.#builder.build({ entry });
      return result;
    } catch (error) {
      if (error instanceof BuildFailure) result = error.result;
      throw error;
    } finally {
      for (const input of result?.inputs ?? []) this.setting.track(input, this.#builder.generated(input));
      await this.#builder.settle("accept");
      // Each pass would wait for that server anew.
      if (result?.diagnostics.some(({ code }) => code === "remote-cache-failed")) {
        await this.#builder.close();
        this.#builder = this.#open({ offline: true });
      }
    }
  }

  #open(more: BuildOptions): Builder {
    const { root, options, runner } = this.setting;
    return createBuilder({
      ...options,
      ...more,
      project: root,
      mode: "debug",
      format: runner.format,
      targets: [hostTargetName],
      hosted: true,
      testing: true,
      plugins: [this.#plugin()],
    });
  }

  #plugin(): Plugin {
    const name = "test-runner";
    return definePlugin({
      name,
      incremental: true,
      apply: ({ hooks }) => {
        hooks.run.tap({ name, stage: Stage.prepare }, (build) => {
          // Otherwise it could count as edited during the pass, which would cost a new compiler.
          build.wrote(build.project.entry);
          this.setting.runner.check?.(build);
        });
        hooks.compileKernel.tapPromise({ name, stage: Stage.produce }, async (given, build) => {
          await this.#task.before?.(build);
          const kernel = given ?? (await compileInSeries(build, !this.#task.finished));
          this.#task.compiled?.(kernel);
          return kernel;
        });
        hooks.compileKernel.tapPromise({ name, stage: Stage.judge }, async (kernel, build) => {
          if (kernel) await this.#task.finished?.(kernel, build);
        });
      },
    });
  }

  #dataOf(suite: Suite, build: Build): string {
    return dataDigest(suite, this.setting.settings, this.setting.runner.data?.(build) ?? [], build);
  }

  #judge(suite: Suite, data: string, code: unknown, build: Build): Judged {
    const vm = [build.target.name, build.file(build.sdks.dart.runtime), build.sdks.flutter?.version];
    const key = digestData([RECORD_VERSION, suite, code, vm, this.setting.settings.args, data]);
    return { key, data, skipped: false, compiled: code !== undefined };
  }

  async #skips(suite: Suite, { key }: Judged, build: Build): Promise<boolean> {
    return this.setting.skips(suite, key, () => hasPassed(key, build));
  }
}

/** That a suite has passed is a step's result, so it is shared and evicted like any other. */
function passRecord(key: string, build: Build, run: () => boolean): Promise<boolean> {
  return build.step({ name: "passed", quiet: true, inputs: { key }, run });
}

/** A step that throws is not stored. */
function hasPassed(key: string, build: Build): Promise<boolean> {
  return passRecord(key, build, () => {
    throw NO_RECORD;
  }).catch((error) => (error === NO_RECORD ? false : Promise.reject(error)));
}
