import { basename, join } from "node:path";
import { BuildFailure, loadSettings } from "../../builds.ts";
import { type StepOrigin, withProgress } from "../../cache/steps/progress.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import type { Build } from "../../core/build.ts";
import type { BuildEvent } from "../../core/events.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { digestData } from "../../system/digest.ts";
import { posixRelative } from "../../system/files/paths.ts";
import { digestVariable } from "../../system/processes/variable-reads.ts";
import { hostTargetName } from "../../targets/index.ts";
import { type DataSetting, findChange, SuiteData } from "./data.ts";
import { type Executed, type Execution, execute, executeNamed, NO_TESTS_RAN } from "./execute.ts";
import { type Fingerprint, librariesOf, runtimeOf } from "./fingerprint.ts";
import { Passes } from "./passes.ts";
import type { PackageResult, TestListener, TestRequest } from "./request.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import { type BuiltSuite, SuiteBuilder, type SuiteSetting } from "./suite-builder.ts";
import { hasTestOn, type Selection, type Suite } from "./suites.ts";

/** What a watch carries from one run to the next. */
export interface WatchState {
  /** The key with which each suite, by its absolute path, last passed. */
  readonly passed: Map<string, string>;
  /** `data` is what a test may read, and a `generated` file is a source that a plugin wrote. */
  readonly track: (path: string, role: "source" | "generated" | "data") => void;
}

export interface TestedPackage {
  readonly root: string;
  readonly isFlutter: boolean;
  /** What the user named in it. */
  readonly named: readonly Selection[];
  readonly suites: readonly Suite[];
  readonly settings: RunnerSettings;
}

type Setting = TestedPackage &
  Pick<Execution, "dir" | "runner" | "share"> &
  Pick<SuiteSetting, "compiler"> & { readonly watch?: WatchState };

/** What the first pass tells of the package. */
interface Records {
  readonly passes: Passes;
  readonly source: DataSetting;
  readonly data: SuiteData;
}

const NOTHING_RAN: Executed = { exitCode: 0, passed: [], failed: [], coverage: "" };

/** Compiles one package's suites, hands those that must run to its runner, and records how they did. */
export class PackageRun {
  readonly #execution: Execution;
  readonly #reported = new Set<string>();
  #records: Records | undefined;
  #skipped = 0;

  constructor(
    private readonly setting: Setting,
    private readonly request: TestRequest,
    private readonly listener: TestListener,
  ) {
    this.#execution = { ...setting, coverage: request.coverage, signal: request.options.signal };
  }

  async run(): Promise<PackageResult> {
    const { root, suites, isFlutter, watch } = this.setting;
    const { affected, options } = this.request;
    // Flutter compiles the suites itself, so another compile is only good for skipping some.
    const running = isFlutter && !affected && !watch ? this.#runUncompiled() : this.#runCompiled();
    const executed = await running.catch((error): Executed => {
      if (!(error instanceof BuildError) || options.signal?.aborted) throw error;
      this.#report(error instanceof BuildFailure ? error.result.diagnostics : [error.diagnostic]);
      return { ...NOTHING_RAN, exitCode: error.exitCode };
    });
    options.signal?.throwIfAborted();
    return {
      ...executed,
      root,
      suites: suites.length,
      skipped: this.#skipped,
      passed: executed.passed.length,
    };
  }

  async #runUncompiled(): Promise<Executed> {
    const { root, named, suites } = this.setting;
    this.listener.onPlan({ root, suites: suites.length, skipped: 0 });
    const executed = await this.#asStep(() => executeNamed(named, suites, this.#execution));
    if (executed.failed.length === 0) return executed;
    const passes = this.#openPasses((await loadSettings({ ...this.request.options, project: root })).options);
    await Promise.all(executed.failed.map((path) => passes.revoke(path))).finally(() => passes.close());
    return executed;
  }

  async #runCompiled(): Promise<Executed> {
    const { root, suites, runner, compiler, watch } = this.setting;
    const builder = new SuiteBuilder({
      ...{ root, runner, compiler, options: this.request.options },
      track: watch?.track,
      keyOf: (suite, code, build) => this.#keyOf(suite, code, build),
      canSkip: (suite, key) => this.#canSkip(suite, key),
    });
    try {
      const due: BuiltSuite[] = [];
      for (const suite of suites) {
        const built = await builder.build(suite);
        // Such a suite may not be meant for the VM. Only the runner can tell, and it has the errors.
        if (built.fingerprint || !hasTestOn(join(root, suite.path))) this.#report(built.diagnostics);
        if (built.skipped) this.#skipped++;
        else if (due.push(built) === 1) await builder.prepareRunner(suite);
      }
      this.listener.onPlan({ root, suites: suites.length, skipped: this.#skipped });
      if (due.length === 0) return NOTHING_RAN;

      const broken = due.filter(({ fingerprint }) => !fingerprint);
      await builder.addPlaceholders(new Map(broken.map((one) => [one.path, whyNotCompiled(root, one)])));
      const end = await (this.#records as Records).passes.begin(due.map(({ path }) => path));
      const ran = await this.#asStep(() => execute(due, this.#execution));
      // The tests that a filter asks for may all be in the skipped suites.
      const isFilteredOut = ran.exitCode === NO_TESTS_RAN && this.#skipped > 0;
      const executed = isFilteredOut ? { ...ran, exitCode: 0, passed: due.map(({ path }) => path) } : ran;
      await this.#record(due, executed, builder);
      await end();
      return executed;
    } finally {
      await builder.close();
      this.#records?.passes.close();
    }
  }

  /** A runner may print nothing for minutes, and its output may have to wait for another member's. */
  async #asStep(run: () => Promise<Executed>): Promise<Executed> {
    const step = { name: `tests of ${basename(this.setting.root)}`, target: hostTargetName };
    const emit = (event: BuildEvent): void => void this.request.options.onEvent?.(event);
    return withProgress<Executed & StepOrigin>(step, emit, ({ onMiss }) => {
      onMiss();
      return run();
    });
  }

  async #keyOf(suite: Suite, code: Fingerprint | undefined, build: Build): Promise<string> {
    this.#records ??= this.#openRecords(build);
    const { data } = this.#records;
    return digestData({
      passed: [build.project.name, suite.path],
      filters: [suite.queries, this.setting.settings.args],
      runtime: runtimeOf(build),
      code: code && [code.digest, await librariesOf(build)],
      variables: code?.reach.variables.map((name) => digestVariable(name, process.env)),
      data: data.of(suite.path, code?.reach).map(({ digest }) => digest),
    });
  }

  async #canSkip({ path }: Suite, key: string): Promise<boolean> {
    const { root, settings, watch } = this.setting;
    if (!settings.runsKernels) return false;
    if (watch?.passed.get(join(root, path)) === key) return true;
    return this.request.affected === true && (this.#records as Records).passes.has(path, key);
  }

  async #record(
    due: readonly BuiltSuite[],
    { passed, failed }: Executed,
    builder: SuiteBuilder,
  ): Promise<void> {
    const { root, runner, watch } = this.setting;
    const { passes, source, data } = this.#records as Records;
    const dataNow = new SuiteData(source);
    for (const { path, queries, key, fingerprint } of due) {
      watch?.passed.delete(join(root, path));
      // A compile error says nothing of the code that has passed.
      if (failed.includes(path) && fingerprint) await passes.revoke(path, key);
      if (!passed.includes(path)) continue;
      const changed = findChange(data.of(path, fingerprint?.reach), dataNow.of(path, fingerprint?.reach));
      if (changed && this.request.affected) this.#report([dataChanged(changed)]);
      // A runner that compiles for itself may have seen a later edit.
      if (changed || (!runner.take && (await builder.build({ path, queries })).key !== key)) continue;
      watch?.passed.set(join(root, path), key);
      await passes.add(key);
    }
  }

  #openRecords(build: Build): Records {
    const { runner, settings, watch } = this.setting;
    const { options, project, packages, dependencies } = build;
    const passes = this.#openPasses(options);
    const source: DataSetting = {
      build: { options, project, packages, dependencies },
      settings,
      shared: runner.data?.(build) ?? [],
      hash: (path) => passes.hash(path),
      track: (path) => watch?.track(path, "data"),
    };
    const data = new SuiteData(source);
    data.checkGlobs();
    return { passes, source, data };
  }

  #openPasses(options: ResolvedOptions): Passes {
    return new Passes(options, this.setting.root, this.request.options.signal, (warning) =>
      this.#report([warning]),
    );
  }

  /** Suites share most of their code, and so their messages. */
  #report(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of diagnostics) {
      const name = JSON.stringify([diagnostic.message, diagnostic.location]);
      if (!this.#reported.has(name)) this.listener.onDiagnostic(diagnostic);
      this.#reported.add(name);
    }
  }
}

function dataChanged(file: string): Diagnostic {
  return {
    code: "test-data-changed",
    severity: "warning",
    message:
      "This file changed while the tests ran, so the suites that may read it will run again next time.",
    hint: 'If the tests write it, let them use a temporary folder, or name what they read under "testData".',
    location: { file },
  };
}

function whyNotCompiled(root: string, { diagnostics }: BuiltSuite): string {
  const lines = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ location, message }) => {
      const place = location && [posixRelative(root, location.file), location.line, location.column];
      return place ? `${place.filter(Boolean).join(":")}: ${message}` : message;
    });
  return ["It did not compile.", ...lines].join("\n");
}
