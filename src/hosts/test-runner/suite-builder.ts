import { constants, copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  type Build,
  type Diagnostic,
  definePlugin,
  type HashedFile,
  type Kernel,
  type Plugin,
  Stage,
  UsageError,
} from "../../api.ts";
import {
  type Builder,
  BuildFailure,
  type BuildOptions,
  type BuildResult,
  createBuilder,
} from "../../builds.ts";
import { digestData } from "../../cache/digest.ts";
import { compileInSeries } from "../../plugins/frontend/index.ts";
import { librariesBeside } from "../../plugins/native-assets/index.ts";
import { hostTargetName } from "../../targets/index.ts";
import { kernelPath, writeBootstrap } from "./bootstrap.ts";
import { dataDigest, portableDigest } from "./fingerprint.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import type { Suite } from "./suites.ts";

export interface BuiltSuite extends Suite {
  /** A digest of all that its result is taken to depend on. Absent if it did not compile. */
  readonly key?: string;
  readonly data?: string;
  readonly skipped?: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

export interface SuiteSetting {
  readonly root: string;
  readonly options: BuildOptions;
  readonly runner: RunnerSettings;
  /** The folder for `--precompiled`. */
  readonly dir: string;
  /** Is told of every file and folder that a pass read. */
  track(path: string): void;
  /** Whether to skip a suite. `hasPassed` asks the caches. */
  skips(suite: Suite, key: string, hasPassed: () => Promise<boolean>): boolean | Promise<boolean>;
}

const NO_RECORD = new Error("The suite has not passed.");

/** Takes one package's suites through the pipeline, a pass for each. */
export class SuiteBuilder {
  /** The `dart` of the SDK that compiled the suites. */
  dart = "";
  #builder: Builder;
  /** What the pass in hand does before its compile, and with its finished kernel. */
  #task: { before?(build: Build): Promise<void>; after?(kernel: Kernel, build: Build): Promise<void> } = {};

  constructor(private readonly setting: SuiteSetting) {
    this.#builder = this.#open({});
  }

  /** A fault of the suite's own comes back in `diagnostics`. One that every suite would have is thrown. */
  async build(suite: Suite): Promise<BuiltSuite> {
    let [reached, found] = [false, {}];
    this.#task = {
      before: async () => {
        reached = true;
      },
      after: async (kernel, build) => {
        found = await this.#take(suite, kernel, build);
      },
    };
    try {
      const { diagnostics } = await this.#pass(suite);
      return { ...suite, ...found, diagnostics };
    } catch (error) {
      if (!(error instanceof BuildFailure) || !reached || error.exitCode !== 1) throw error;
      return { ...suite, diagnostics: error.result.diagnostics };
    }
  }

  /** Notes that these suites have passed, unless their data changed while they ran. Steps belong to a pass, so it makes one. */
  async record(suites: readonly BuiltSuite[]): Promise<readonly Diagnostic[]> {
    if (!suites[0]) return [];
    this.#task = {
      before: async (build) => {
        for (const suite of suites)
          if (dataDigest(suite, this.setting.runner, build) === suite.data)
            await passRecord(suite.key as string, build, () => true);
      },
    };
    // An edit since the compile may fail this pass. That says nothing about the run.
    const { diagnostics } = await this.#pass(suites[0]).catch((error) =>
      error instanceof BuildFailure && error.exitCode !== 130 ? error.result : Promise.reject(error),
    );
    return diagnostics.filter(({ severity }) => severity === "warning");
  }

  close(): Promise<void> {
    return this.#builder.close();
  }

  async #pass({ path }: Suite): Promise<BuildResult> {
    const { root, track } = this.setting;
    let result: BuildResult | undefined;
    try {
      result = await this.#builder.build({ entry: writeBootstrap(root, path) });
      return result;
    } catch (error) {
      if (error instanceof BuildFailure) result = error.result;
      throw error;
    } finally {
      for (const input of result?.inputs ?? []) track(input);
      await this.#builder.settle("accept");
      // Each pass would wait for that server anew.
      if (result?.diagnostics.some(({ code }) => code === "remote-cache-failed")) {
        await this.#builder.close();
        this.#builder = this.#open({ offline: true });
      }
    }
  }

  #open(more: BuildOptions): Builder {
    const { root, options } = this.setting;
    return createBuilder({
      ...options,
      ...more,
      project: root,
      mode: "debug",
      format: "kernel",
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
        hooks.run.tap({ name, stage: Stage.prepare }, requireRunner);
        hooks.compileKernel.tapPromise({ name, stage: Stage.produce }, async (kernel, build) => {
          this.dart = build.sdks.dart.dart.command;
          await this.#task.before?.(build);
          return kernel ?? compileInSeries(build);
        });
        hooks.compileKernel.tapPromise({ name, stage: Stage.judge }, async (kernel, build) => {
          if (kernel) await this.#task.after?.(kernel, build);
        });
      },
    });
  }

  async #take(suite: Suite, kernel: Kernel, build: Build): Promise<Partial<BuiltSuite>> {
    const { runner, dir, skips } = this.setting;
    const libraries = await librariesBeside(build);
    const data = dataDigest(suite, runner, build);
    const code = await portableDigest(kernel.file, build);
    const vm = [build.target.name, build.file(build.sdks.dart.runtime), kernel.platform];
    const key = digestData([suite, code, libraries, vm, runner.args, data]);
    if (await skips(suite, key, () => hasPassed(key, build))) return { key, skipped: true };

    const path = kernelPath(dir, suite.path);
    place(kernel.file, path);
    for (const library of libraries) place(library.file, join(dirname(path), library.path));
    return { key, data };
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

function place(file: HashedFile, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  copyFileSync(file.path, path, constants.COPYFILE_FICLONE);
}

function requireRunner({ packages, project }: Build): void {
  if (packages.get("test")) return;
  throw new UsageError({
    code: "test-runner-missing",
    message: `Package ${project.name} has tests, but does not depend on package:test, which runs them.`,
    hint: "Add it: dart pub add dev:test",
  });
}
