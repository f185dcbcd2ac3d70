import { constants, copyFileSync } from "node:fs";
import { extname } from "node:path";
import type { StepContext } from "../cache/steps/step.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { type HashedFile, hashFile } from "../system/digest.ts";
import { letClockTick } from "../system/files/generated-files.ts";
import { fingerprint, status } from "../system/files/status.ts";
import { circumstancesOf, UNKNOWN_CIRCUMSTANCES } from "./circumstances.ts";
import { prepareToRun } from "./command.ts";
import { digestsOf, type Files, type Outputs } from "./files.ts";
import type { ToolReport } from "./generator.ts";
import { markIfKilled } from "./interruption.ts";
import { backUp, changeFiles, type GeneratedFile, type Job } from "./job.ts";
import type { Entry } from "./ledger.ts";
import { forbidsEdits, saysGenerated } from "./markers.ts";
import type { Generated } from "./restore.ts";

const SHOWN_LINES = 60;

/** One run of a generator, in the project itself. It decides which of the files there are the generator's. */
export class Run {
  /** Files that the run changed, and that the cache cannot restore: a person's, a link, or one outside the globs. */
  readonly unrestorable: string[] = [];
  readonly #before: Outputs;
  /** The status of each file that the generator might write, as it starts. */
  readonly #fingerprints = new Map<string, string>();
  readonly #removed = new Map<string, ReturnType<typeof backUp> & { mode: number }>();
  #copiesOfOthers: Files = new Map();
  #startsAfresh = false;

  constructor(
    private readonly job: Job,
    private readonly step: StepContext,
    private readonly inputs: Files,
  ) {
    const { files, account } = job;
    this.#before = files.classify(files.read(files.findOutputs(account), hashFile), account);
  }

  async perform(): Promise<Generated> {
    const { job } = this;
    await prepareToRun(job.build, job.command, this.step);
    this.#startsAfresh = job.account.circumstances !== circumstancesOf(job, this.inputs);
    if (this.#startsAfresh) await job.generator.forget?.();
    const unmark = markIfKilled(job.stateDir);
    try {
      this.#clearTheWay(job.generator.incremental && !this.#startsAfresh);
      try {
        await this.#execute();
      } catch (error) {
        this.#account(undefined);
        this.#putBack();
        throw error;
      }
      const report = job.generator.tool?.report();
      const after = this.#account(report);
      this.#noteRemoved(after);
      await letClockTick();
      return this.#result(after, report);
    } finally {
      job.ledger.save();
      unmark();
    }
  }

  /**
   * Earlier files go first, or one that is no longer made would stay for ever. An incremental generator clears up its
   * own, but would take a file from the cache for the one that it last wrote.
   */
  #clearTheWay(isIncremental: boolean): void {
    const { generator, files, account, backups, ledger } = this.job;
    const { owned, others } = this.#before;
    this.#copiesOfOthers = files.read(others.keys(), (path) => backups.keep(path));
    for (const [path, entry] of owned) {
      if (isIncremental && account.lastRun[path] === entry.digest) backUp(this.job, entry);
      else this.#removed.set(path, { ...backUp(this.job, entry), mode: this.#modeOf(path) });
    }
    account.running = { outputs: [...generator.outputs], others: [...others.keys()] };
    account.circumstances = UNKNOWN_CIRCUMSTANCES;
    ledger.save();
    changeFiles(this.job, owned, { remove: [...this.#removed.keys()] });
    for (const path of files.findWritable(account)) this.#fingerprints.set(path, this.#fingerprintOf(path));
  }

  async #execute(): Promise<void> {
    const { generator, command } = this.job;
    const running = generator.tool?.run(command, this.step) ?? this.step.exec(command.call);
    const result = await running;
    generator.onExit?.(result);
    const { exitCode, stdout, stderr } = result;
    if (exitCode === 0) return;
    // A generator logs its progress first, and its errors last.
    const ends = [stdout, stderr].flatMap((text) => {
      const lines = text.trim() === "" ? [] : text.trim().split(/\r?\n/);
      return lines.length > SHOWN_LINES ? ["...", ...lines.slice(-SHOWN_LINES)] : lines;
    });
    throw new BuildError({
      code: "generator-failed",
      message: [`The generator "${generator.name}" failed with exit code ${exitCode}.`, ...ends].join("\n"),
      hint: `Correct what it reports. It ran in ${generator.cwd}, with only the variables in "env" and "passEnv".`,
    });
  }

  /** Enters the generator's files in the ledger, and tells the user of any other file that the run replaced. */
  #account(report: ToolReport | undefined): Outputs {
    const { files, account, build } = this.job;
    const reported = new Set(report?.outputs);
    const outputs = new Set(files.findOutputs(account));
    const entries: Entry[] = [];
    const paths = [...new Set([...files.findWritable(account), ...reported])].filter((path) =>
      files.isRegular(path),
    );
    const written = paths.filter((path) => this.#wasWritten(path));
    const marked = new Set(written.filter((path) => saysGenerated(files.pathOf(path))).map(extname));
    for (const path of paths) {
      const isOwn = reported.has(path)
        ? report?.isAsWritten(path)
        : this.#seemsGenerated(path, marked, report);
      if (!isOwn) continue;
      entries.push(this.#entryFor(path, reported.has(path)));
      outputs.add(path);
    }
    const all = files.read([...outputs].sort(), hashFile);
    for (const [path, copy] of this.#copiesOfOthers)
      if (all.get(path)?.digest !== copy.digest) this.#noteReplaced(path, copy, all.has(path));

    // A file that a person has edited becomes the generator's again if the edit is undone.
    const entered = new Set(entries.map(({ path }) => path));
    account.entries = [
      ...entries,
      ...account.entries.filter(({ path }) => all.has(path) && !entered.has(path)),
    ];
    account.lastRun = digestsOf(
      new Map([...all].filter(([path]) => entered.has(path) || this.#wasWritten(path))),
    );
    account.running = undefined;
    account.circumstances = circumstancesOf(this.job, this.inputs);
    for (const path of [...entered, ...this.#before.owned.keys()]) build.wrote(files.pathOf(path));
    return files.classify(all, account);
  }

  #entryFor(path: string, isReported: boolean): Entry {
    const { digest } = hashFile(this.job.files.pathOf(path));
    const earlier = this.#before.owned.get(path);
    if (isReported) return { path, digest, confirmed: true };
    if (earlier?.digest === digest)
      return { path, digest, confirmed: earlier.confirmed || this.#wasWritten(path) };
    // Other variables explain a change.
    return { path, digest, confirmed: false, former: this.#startsAfresh ? undefined : earlier?.digest };
  }

  /** @param marked The extensions of the files that this run wrote with a comment that says "generated". */
  #seemsGenerated(path: string, marked: ReadonlySet<string>, report: ToolReport | undefined): boolean {
    const { generator, files } = this.job;
    const file = files.pathOf(path);
    // A file without the comment that its siblings have is a stub, or was saved meanwhile.
    const lacksComment = (): boolean => marked.has(extname(path)) && !saysGenerated(file);
    if (this.#before.owned.has(path))
      return (generator.incremental || files.mayWrite(path)) && !(this.#wasWritten(path) && lacksComment());
    if (!this.#wasWritten(path)) return false;
    // A file that was there already may only have been formatted, or saved by a person, unless it says otherwise.
    if (this.#fingerprints.has(path))
      return forbidsEdits(file, generator.marker) && !generator.inputs.includes(path);
    if (saysGenerated(file)) return true;
    if (generator.tool) return !report && files.outputGlobs.has(path);
    return !lacksComment();
  }

  /**
   * Names the copy of each removed file that a person may have saved during the last run: one that has not come back, and
   * one that has come back as it was before that run, as a stub does.
   */
  #noteRemoved({ all }: Outputs): void {
    const { generator, notices } = this.job;
    for (const [path, { copy, notice }] of this.#removed) {
      if (!notice) continue;
      if (!all.has(path)) notices.push(notice);
      else if (all.get(path)?.digest === this.#before.owned.get(path)?.former) {
        notices.push({
          code: "generator-replaced-file",
          severity: "info",
          message: `${path} changed during the last run of "${generator.name}", and this run has undone that change.`,
          hint: `If you made it, copy it back from ${copy.path}`,
        });
      }
    }
  }

  #noteReplaced(path: string, copy: HashedFile, exists: boolean): void {
    const { generator, account, backups, notices } = this.job;
    if (exists && account.lastRun[path] === copy.digest) return;
    const kept = backups.keepForever(copy.path);
    const wasGenerated = account.entries.some((entry) => entry.path === path);
    // Such as a committed file that was out of date.
    if (!wasGenerated && forbidsEdits(kept.path, generator.marker)) return;
    notices.push({
      code: "generator-replaced-file",
      severity: wasGenerated || !exists ? "warning" : "info",
      message: `${path} ${wasGenerated ? "had been edited" : "existed already"}, and was ${exists ? "changed" : "deleted"} while "${generator.name}" ran.`,
      hint: `Its earlier contents are in ${kept.path}`,
    });
  }

  /** After a failure, the earlier outputs come back. What they replace may have been saved by a person meanwhile. */
  #putBack(): void {
    const { generator, files, account, backups, ledger, notices } = this.job;
    const removed = [...this.#removed].filter(
      ([path]) => files.isRegular(path) || !status(files.pathOf(path)),
    );
    const partial = files.read(
      removed.map(([path]) => path),
      (path) => backups.keep(path),
    );
    for (const [path, copy] of partial) {
      if (copy.digest === this.#removed.get(path)?.copy.digest || forbidsEdits(copy.path, generator.marker))
        continue;
      notices.push({
        code: "generator-replaced-file",
        severity: "info",
        message: `${path} changed while "${generator.name}" ran. The run failed, so the earlier file was put back.`,
        hint: `If you made that change, copy it back from ${backups.keepForever(copy.path).path}`,
      });
    }
    account.entries.push(...this.#before.owned.values());
    ledger.save();
    changeFiles(this.job, partial, {
      write: removed.map(([path, { copy, mode }]) => ({ path, file: copy, mode })),
    });
  }

  #result({ owned, others }: Outputs, report: ToolReport | undefined): Generated {
    const { files } = this.job;
    const copy = (path: string, index: number): GeneratedFile => {
      copyFileSync(files.pathOf(path), this.step.path(String(index)), constants.COPYFILE_FICLONE);
      return { path, file: this.step.output(String(index)), mode: this.#modeOf(path) };
    };
    const generated = [...owned.keys()].sort().map(copy);
    for (const path of new Set([...others.keys(), ...this.#before.others.keys()]))
      if (!owned.has(path) && others.get(path)?.digest !== this.#before.others.get(path)?.digest)
        this.unrestorable.push(path);
    for (const { path, file } of generated)
      if (!files.mayWrite(path) || file.digest !== owned.get(path)?.digest) this.unrestorable.push(path);
    const reads = report?.inputs.filter(
      (path) => !files.inputGlobs.has(path) && !files.outputGlobs.has(path),
    );
    return { files: generated, others: digestsOf(others), reads: reads ?? [] };
  }

  #wasWritten(path: string): boolean {
    return this.#fingerprints.get(path) !== this.#fingerprintOf(path);
  }

  #fingerprintOf(path: string): string {
    return fingerprint(status(this.job.files.pathOf(path)));
  }

  #modeOf(path: string): number {
    return (status(this.job.files.pathOf(path))?.mode ?? 0o644) & 0o777;
  }
}
