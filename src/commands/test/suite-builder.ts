import { join } from "node:path";
import type { BuildOptions } from "../../config/schema.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { ProjectBuilder } from "../../core/builder.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin } from "../../core/plugin.ts";
import type { TakeOver } from "../../core/request.ts";
import type { Residents } from "../../core/residents.ts";
import { compileProgram } from "../../plugins/frontend/index.ts";
import { registry } from "../../plugins/registry.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { type Fingerprint, fingerprintOf, recallFingerprint } from "./fingerprint.ts";
import { type EndedPass, type Track, testPass } from "./pass.ts";
import type { Runner } from "./runner.ts";
import { hasTestOn, type Suite } from "./suites.ts";

export interface BuiltSuite extends Suite {
  /** Undefined if it did not compile. */
  readonly fingerprint: Fingerprint | undefined;
  /** What its pass is recorded under. */
  readonly key: string;
  readonly skipped: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

export interface SuiteSetting {
  readonly root: string;
  readonly options: BuildOptions;
  readonly runner: Runner;
  readonly track: Track | undefined;
  /** Keeps a compiler that serves other packages too. */
  readonly compiler: Residents | undefined;
  /** `code` is undefined for a suite that does not compile. */
  keyOf(suite: Suite, code: Fingerprint | undefined, build: Build): Promise<string>;
  canSkip(suite: Suite, key: string): Promise<boolean>;
}

/** Takes one package's suites through the pipeline, with a pass for each. */
export class SuiteBuilder {
  #builder: ProjectBuilder;
  #remoteHasFailed = false;
  /** False if a plugin of the user's takes part in the compile with a tap that must always run. */
  #canRecall = false;
  /** Undefined if a plugin of the user's changes arguments, since a relative path in them counts from this package. */
  #sharedCompiler: Residents | undefined;

  constructor(private readonly setting: SuiteSetting) {
    this.#builder = this.#open();
  }

  /** A fault of the suite's own comes back in `diagnostics`. One that every suite would have is thrown. */
  async build(suite: Suite): Promise<BuiltSuite> {
    const { root, runner, keyOf, canSkip } = this.setting;
    let built: Omit<BuiltSuite, "diagnostics"> | undefined;
    const takeOver: TakeOver = async (build, compileWith) => {
      const judge = async (fingerprint: Fingerprint): Promise<Omit<BuiltSuite, "diagnostics">> => {
        const key = await keyOf(suite, fingerprint, build);
        return { ...suite, fingerprint, key, skipped: await canSkip(suite, key) };
      };
      // A suite that does not compile can only pass if the runner leaves it out, which its own text decides.
      const key = await keyOf(suite, undefined, build);
      const isLeftOut = hasTestOn(join(root, suite.path)) && (await canSkip(suite, key));
      built = { ...suite, fingerprint: undefined, key, skipped: isLeftOut };
      if (isLeftOut) return;

      const compile = (): Promise<Kernel> => compileWith(() => this.#compile(build, true));
      const recalled = this.#canRecall ? await judge(await recallFingerprint(compile, build)) : undefined;
      const judged = recalled?.skipped ? recalled : await judge(await fingerprintOf(await compile(), build));
      if (!judged.skipped) await runner.take?.(suite.path, (await compile()).file, build);
      built = judged;
    };
    const { diagnostics, failure } = await this.#pass(runner.entryOf(suite.path), takeOver);
    if (failure && (!built || failure.exitCode !== 1)) throw failure;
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
    const { failure } = await this.#pass(placeholder.entry(), async (build, compile) => {
      take(await compile(async () => take(await this.#compile(build, false))));
    });
    if (failure?.exitCode === 130) throw failure;
  }

  /** Has the runner get ready, in a pass of its own for that suite. */
  async prepareRunner({ path }: Suite): Promise<void> {
    const { runner } = this.setting;
    if (!runner.prepare) return;
    const { failure } = await this.#pass(runner.entryOf(path), async (build) => runner.prepare?.(build));
    if (failure) throw failure;
  }

  close(): Promise<void> {
    return this.#builder.close();
  }

  #compile(build: Build, isTypical: boolean): Promise<Kernel> {
    return compileProgram(build, { isTypical, shared: this.#sharedCompiler });
  }

  async #pass(entry: string, takeOver: TakeOver): Promise<EndedPass> {
    const ended = await testPass(this.#builder, entry, takeOver, this.setting.track);
    // Each later pass would wait for that server again.
    if (ended.diagnostics.some(({ code }) => code === "remote-cache-failed")) {
      this.#remoteHasFailed = true;
      await this.#builder.close();
      this.#builder = this.#open();
    }
    return ended;
  }

  #open(): ProjectBuilder {
    const { root, options, runner, compiler } = this.setting;
    const name = "test-runner";
    const plugin = definePlugin({
      name,
      apply: ({ hooks, isTapped }) =>
        hooks.run.tap({ name, stage: Stage.prepare }, (build) => {
          this.#canRecall = !isTapped("compileKernel") && !isTapped("resolveNativeAssets");
          this.#sharedCompiler = isTapped("toolArgs") ? undefined : compiler;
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
        // An empty list overrides the config's, and means this machine.
        targets: [],
        plugins: [plugin],
      },
      registry,
    );
  }
}
