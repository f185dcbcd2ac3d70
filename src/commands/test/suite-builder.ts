import { join } from "node:path";
import * as z from "zod/mini";
import { Caches } from "../../cache/caches.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import type { BuildOptions } from "../../config/schema.ts";
import type { Kernel } from "../../core/artifacts.ts";
import { ProjectBuilder } from "../../core/builder.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin } from "../../core/plugin.ts";
import type { TakeOver } from "../../core/request.ts";
import { BuildFailure, type BuildResult } from "../../core/result.ts";
import { compileProgram } from "../../plugins/frontend/index.ts";
import { registry } from "../../plugins/registry.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { hostTargetName } from "../../targets/index.ts";
import { codeOf, dataDigest, dataOf, type SuiteData, suiteKey } from "./fingerprint.ts";
import type { Runner } from "./runner.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import { hasTestOn, type Suite } from "./suites.ts";

export interface BuiltSuite extends Suite {
  /** A digest of all that its result is taken to depend on. */
  readonly key: string;
  /** The files that it may read while it runs, and their digest when it was built. */
  readonly data: { readonly files: SuiteData; readonly digest: string };
  readonly skipped: boolean;
  readonly compiled: boolean;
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

/** Takes one package's suites through the pipeline, with a pass for each, and keeps the record of those that passed. */
export class SuiteBuilder {
  #builder: ProjectBuilder;
  /** The package's options, which are known after the first pass. */
  #options: ResolvedOptions | undefined;
  #remoteHasFailed = false;

  constructor(private readonly setting: SuiteSetting) {
    this.#builder = this.#open();
  }

  /** A fault of the suite's own comes back in `diagnostics`. One that every suite would have is thrown. */
  async build(suite: Suite): Promise<BuiltSuite> {
    const { root, runner, settings, skips } = this.setting;
    let built: Omit<BuiltSuite, "diagnostics"> | undefined;
    const takeOver: TakeOver = async (build, compile) => {
      const files = dataOf(suite, settings, runner.data?.(build) ?? [], build);
      const data = { files, digest: dataDigest(files, build) };
      const keyOf = (code: unknown): string => suiteKey(suite, code, data.digest, settings, build);
      const canSkip = async (key: string): Promise<boolean> =>
        skips(suite, key, async () => (await build.records.get(key, z.boolean())) === true);

      // A suite that does not compile can only pass if the runner leaves it out, which its own text decides.
      const keyOfText = keyOf(undefined);
      const isLeftOut = hasTestOn(join(root, suite.path)) && (await canSkip(keyOfText));
      built = { ...suite, data, key: keyOfText, skipped: isLeftOut, compiled: false };
      if (isLeftOut) return;

      const kernel = await compile(() => compileProgram(build, { isTypical: true }));
      const key = keyOf(await codeOf(kernel, build));
      const skipped = await canSkip(key);
      if (!skipped) await runner.take?.(suite.path, kernel.file, build);
      built = { ...suite, data, key, skipped, compiled: true };
    };
    const result = await this.#pass(runner.entryOf(suite.path), takeOver);
    if (result instanceof BuildFailure && (!built || result.exitCode !== 1)) throw result;
    const { diagnostics } = result instanceof BuildFailure ? result.result : result;
    return { ...(built as BuiltSuite), diagnostics };
  }

  /** Gives the runner a placeholder to load for each suite that did not compile. */
  async addPlaceholders(messages: ReadonlyMap<string, string>): Promise<void> {
    const { placeholder } = this.setting.runner;
    if (messages.size === 0 || !placeholder) return;
    let isTaken = false;
    const take = (kernel: Kernel): Kernel => {
      if (!isTaken) placeholder.take(kernel.file, messages);
      isTaken = true;
      return kernel;
    };
    // The placeholder needs no transforms, and one of them may be what failed. So the first kernel is taken.
    const result = await this.#pass(placeholder.entry(), async (build, compile) => {
      take(await compile(async () => take(await compileProgram(build, { isTypical: false }))));
    });
    if (result instanceof BuildFailure && result.exitCode === 130) throw result;
  }

  /** Records that these suites have passed, unless their data changed while they ran. Gives the caches' warnings. */
  async record(suites: readonly BuiltSuite[]): Promise<readonly Diagnostic[]> {
    if (suites.length === 0 || !this.#options) return [];
    const { root, options } = this.setting;
    const warnings: Diagnostic[] = [];
    const caches = new Caches(
      { ...this.#options, offline: this.#options.offline || this.#remoteHasFailed },
      root,
      options.signal ?? new AbortController().signal,
      (warning) => warnings.push(warning),
    );
    try {
      const reader = { track: () => undefined, file: (path: string) => caches.digests.ofFile(path) };
      for (const { key, data } of suites)
        if (dataDigest(data.files, reader) === data.digest) await caches.records.put(key, true);
    } finally {
      caches.close();
    }
    return warnings;
  }

  close(): Promise<void> {
    return this.#builder.close();
  }

  async #pass(entry: string, takeOver: TakeOver): Promise<BuildResult | BuildFailure> {
    // The entry point may have been written this very moment.
    const request = { entry, changed: [entry], takeOver, isTest: true };
    const ended = await this.#builder
      .build(request)
      .catch((error) => (error instanceof BuildFailure ? error : Promise.reject(error)));
    const { inputs, diagnostics } = ended instanceof BuildFailure ? ended.result : ended;
    for (const input of inputs) this.setting.track(input, this.#builder.generated(input));
    // Each later pass would wait for that server again.
    if (diagnostics.some(({ code }) => code === "remote-cache-failed")) {
      this.#remoteHasFailed = true;
      await this.#builder.close();
      this.#builder = this.#open();
    }
    return ended;
  }

  #open(): ProjectBuilder {
    const { root, options, runner } = this.setting;
    const name = "test-runner";
    const plugin = definePlugin({
      name,
      apply: ({ hooks }) =>
        hooks.run.tap({ name, stage: Stage.prepare }, (build) => {
          this.#options = build.options;
          runner.check?.(build);
        }),
    });
    return new ProjectBuilder(
      {
        ...options,
        ...(this.#remoteHasFailed && { offline: true }),
        project: root,
        mode: "debug",
        format: runner.format,
        targets: [hostTargetName],
        plugins: [plugin],
      },
      registry,
    );
  }
}
