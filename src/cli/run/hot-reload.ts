import { pathToFileURL } from "node:url";
import type { BuildOptions } from "../../config/schema.ts";
import { toBuildError } from "../../contract/failure.ts";
import { registry } from "../../plugins/registry.ts";
import type { FileWatcher } from "../../project/watcher.ts";
import { scriptArgument } from "../../toolchain/process.ts";
import { VmService } from "../../toolchain/vm-service.ts";
import type { OutputFlags } from "../build-flags.ts";
import { printStatus } from "../render/status.ts";
import { showCommand } from "../render/text.ts";
import { isGenerated, possibleConfigs } from "../watched-inputs.ts";
import { printProblem } from "./build.ts";
import { type Compiled, HotCompiler } from "./hot-compiler.ts";
import { ResidentJournal, ResidentSession } from "./resident-session.ts";
import type { Outcome, Strategy } from "./strategy.ts";

/** Keeps one compiler running, and hands its deltas to the VM. A change of the config or the packages replaces both. */
export class HotReload implements Strategy {
  #compiler: HotCompiler | undefined;
  #service: VmService | undefined;
  #setupFiles = new Set<string>();
  #setupIsStale = true;
  /** The compiler has moved on from the running program, so no delta fits that any more. */
  #mustRestart = true;
  #starts = 0;

  constructor(
    private readonly options: BuildOptions,
    private readonly flags: OutputFlags,
    private readonly watcher: FileWatcher,
    private readonly onCompilerDeath: (error: Error) => void,
  ) {}

  async update(changed: readonly string[], restart: boolean): Promise<Outcome> {
    const startedAt = Date.now();
    this.#setupIsStale ||= changed.some((path) => this.#setupFiles.has(path));
    const setsUp = this.#setupIsStale;
    const reason = setsUp && this.#compiler ? "The config or the packages changed." : undefined;
    const compiler = setsUp ? await this.#setUp() : this.#compiler;
    compiler?.invalidate(changed);
    const outcome = compiler ? await this.#apply(compiler, restart) : ({ type: "failed" } as const);

    for (const path of compiler?.session.setupFiles ?? []) this.#setupFiles.add(path);
    this.watcher.watch([...this.#setupFiles, ...(this.#compiler?.sources ?? [])], startedAt);
    if (setsUp) this.watcher.excuse(isGenerated);
    const diagnostics = compiler?.session.journal.take() ?? [];
    // What was read in the middle of a save is about to be read again.
    if (outcome.type === "failed" && compiler && this.watcher.hasChanges) return { type: "none" };
    for (const diagnostic of diagnostics) printProblem(diagnostic, this.flags);
    return outcome.type === "start" ? { reason, ...outcome } : outcome;
  }

  async evaluate(expression: string): Promise<string> {
    if (!this.#service) throw new Error("The program is not running.");
    return this.#service.evaluate(expression);
  }

  async close(): Promise<void> {
    const compiler = this.#compiler;
    this.#compiler = undefined;
    await compiler?.close();
  }

  async #apply(compiler: HotCompiler, restart: boolean): Promise<Outcome> {
    if (restart || this.#mustRestart) return this.#restart(compiler);
    const delta = await compiler.compile("delta");
    if (!delta) return { type: "failed" };
    if (delta.libraries.length === 0) return { type: "reloaded", libraries: [] };
    try {
      await this.#service?.reload(delta.path);
      return { type: "reloaded", libraries: delta.libraries };
    } catch (error) {
      this.#mustRestart = true;
      const outcome = await this.#restart(compiler);
      return outcome.type === "start"
        ? { ...outcome, reason: `The VM cannot reload this change. ${(error as Error).message}` }
        : outcome;
    }
  }

  async #restart(compiler: HotCompiler): Promise<Outcome> {
    const whole = await compiler.compile("whole");
    if (!whole) return { type: "failed" };
    this.#mustRestart = false;
    this.#service = new VmService(compiler.session.path(`service-${this.#starts++}.json`));
    return { type: "start", command: this.#command(compiler, this.#service, whole) };
  }

  #command({ session }: HotCompiler, service: VmService, { path }: Compiled): string[] {
    const { sdks, packages } = session.build;
    return [
      sdks.dart.dart.command,
      "--enable-asserts",
      ...service.flags,
      ...(packages.file ? [`--packages=${pathToFileURL(packages.file)}`] : []),
      scriptArgument(path),
    ];
  }

  /** If the new config does not load, the old compiler and program stay as they are. */
  async #setUp(): Promise<HotCompiler | undefined> {
    const journal = new ResidentJournal(undefined);
    let session: ResidentSession | undefined;
    try {
      session = await ResidentSession.open(this.options, registry, journal);
      const compiler = await HotCompiler.start(session);
      if (this.flags.verbose) printStatus(`$ ${showCommand(compiler.server.commandLine)}`);
      const previous = this.#compiler;
      this.#compiler = compiler;
      await previous?.close();
      void compiler.server.ended.then((error) => this.#compiler === compiler && this.onCompilerDeath(error));
      this.#setupFiles = new Set(possibleConfigs(this.options));
      this.#setupIsStale = false;
      this.#mustRestart = true;
      return compiler;
    } catch (cause) {
      await session?.close();
      const error = toBuildError(cause);
      if (error.exitCode === 130 || journal.inputs.size + this.#setupFiles.size === 0) throw error;
      for (const path of [...journal.inputs, ...possibleConfigs(this.options)]) this.#setupFiles.add(path);
      for (const diagnostic of new Set([
        ...journal.take().filter(({ message }) => message !== error.message),
        error.diagnostic,
      ]))
        printProblem(diagnostic, this.flags);
      return undefined;
    }
  }
}
