/**
 * Looks for an edit that passes the verifier and then crashes a compiler, the VM or the compiled program. One build
 * holds many edits, each in its own copy of a small library.
 */
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Program, readProgram } from "../../src/kernel/index.ts";
import { EditChecker } from "../../src/kernel/verify/edits.ts";
import { BuildError } from "../../src/system/diagnostics/diagnostic.ts";
import { randomEdit } from "./edits.ts";
import type { Runner, Toolchain } from "./toolchain.ts";

const here = dirname(fileURLToPath(import.meta.url));
const UNITS = readdirSync(join(here, "units")).sort();

/** An edit that passed the verifier. */
interface Survivor {
  readonly copy: number;
  readonly seed: number;
  readonly description: string;
}

export interface Finding extends Omit<Survivor, "copy"> {
  readonly problem: string;
}

export interface HuntResult {
  /** Edits that a builder or the verifier refused. */
  refused: number;
  /** Edits that passed, and were built and run. */
  run: number;
  /** Those of them that never ended, which is no crash. */
  endless: number;
  readonly findings: Finding[];
}

/** What each copy printed; for one that did not end in order, how it ended. */
type Outcome = { readonly output: string } | { readonly crash: string } | "endless";

export class Hunt {
  readonly result: HuntResult = { refused: 0, run: 0, endless: 0, findings: [] };
  readonly #unedited: Program;
  /** Edits are tried in one program until it has no unused copy left: to read the platform costs more than to verify. */
  #scratch: Program;
  readonly #used = new Set<number>();

  /** @param copies How many copies of each unit a build holds. */
  static async start(toolchain: Toolchain, copies: number): Promise<Hunt> {
    const { dir } = toolchain;
    const count = copies * UNITS.length;
    const indexes = [...Array(count).keys()];
    for (const index of indexes)
      copyFileSync(
        join(here, "units", UNITS[index % UNITS.length] as string),
        join(dir, `unit${index}.dart`),
      );
    copyFileSync(join(here, "support.dart"), join(dir, "support.dart"));
    const imports = indexes.map((index) => `import 'unit${index}.dart' as u${index};`);
    const runs = indexes.map((index) => `() => (u${index}.run as dynamic)()`);
    const main = `void main(List<String> arguments) => runUnits(arguments, [${runs}]);`;
    writeFileSync(join(dir, "main.dart"), ["import 'support.dart';", ...imports, main].join("\n"));
    const packages = [{ name: "hunt", rootUri: "./", languageVersion: "3.6" }];
    writeFileSync(join(dir, "packages.json"), JSON.stringify({ configVersion: 2, packages }));
    return new Hunt(toolchain, await toolchain.compile("package:hunt/main.dart", "packages.json"), count);
  }

  private constructor(
    private readonly toolchain: Toolchain,
    private readonly kernel: Buffer,
    /** How many edits a build holds. */
    readonly size: number,
  ) {
    this.#unedited = this.#open();
    this.#scratch = this.#open();
  }

  /** Tries the seeds until each copy has an edit that passed, then builds and runs those. */
  async batch(seeds: Iterator<number>): Promise<void> {
    const survivors = new Map<number, Survivor>();
    while (survivors.size < this.size) {
      const { value: seed, done } = seeds.next();
      if (done) break;
      const copy = this.#freeCopy(seed, survivors);
      const description = copy === undefined ? undefined : this.#screen(seed);
      if (copy !== undefined && description) survivors.set(copy, { copy, seed, description });
    }
    this.result.run += survivors.size;
    const built = await this.#build([...survivors.values()]);
    if (built.length > 0) await this.#compare(built);
  }

  /** Describes the edit, if it changes something and passes the verifier. */
  #screen(seed: number): string | undefined {
    if (this.#freeCopy(seed, this.#used) === undefined) {
      this.#scratch = this.#open();
      this.#used.clear();
    }
    const copy = this.#freeCopy(seed, this.#used) as number;
    this.#used.add(copy);
    const library = this.#scratch.library(uriOf(copy));
    try {
      const description = randomEdit(library, seed);
      // `program.verify()` would also see the refused edits in the other copies.
      const checker = new EditChecker(this.#scratch, () => this.#unedited);
      if (!description || checker.check([library]).length === 0) return undefined;
      // The one use from outside the library, which `main` makes.
      this.#scratch.procedure(`${library}#run`);
      return description;
    } catch (error) {
      if (error instanceof BuildError) this.result.refused++;
      else this.result.findings.push({ seed, description: "An edit", problem: `${(error as Error).stack}` });
      return undefined;
    }
  }

  #freeCopy(seed: number, taken: { has(copy: number): boolean }): number | undefined {
    for (let copy = seed % UNITS.length; copy < this.size; copy += UNITS.length)
      if (!taken.has(copy)) return copy;
    return undefined;
  }

  /** Builds the program with the edits, less those that a compiler fails on. Returns the ones that it holds. */
  async #build(edits: readonly Survivor[]): Promise<readonly Survivor[]> {
    let problem = edits.length > 0 ? await this.#compile(edits) : undefined;
    if (problem === undefined) return edits;
    let suspects = edits;
    while (suspects.length > 1) {
      // A compiler often names the library that it fails on.
      const named = suspects.filter(({ copy }) => problem?.includes(`unit${copy}.dart`));
      const part = named.length === 1 ? named : suspects.slice(0, suspects.length >> 1);
      const failure: string | undefined = await this.#compile(part, problem);
      suspects = failure === undefined ? suspects.filter((edit) => !part.includes(edit)) : part;
      problem = failure ?? problem;
    }
    this.result.findings.push({ ...(suspects[0] as Survivor), problem });
    return this.#build(edits.filter((edit) => edit !== suspects[0]));
  }

  async #compare(edits: readonly Survivor[]): Promise<void> {
    const { runners } = this.toolchain;
    const runs: Outcome[][] = [];
    for (const runner of runners) runs.push(await this.#run(runner));
    for (const edit of edits) {
      const outcomes = runs.map((run) => run[edit.copy] as Outcome);
      const report = (problem: string): number => this.result.findings.push({ ...edit, problem });
      const texts = outcomes.map((outcome, index) => `${runners[index]?.name}: ${JSON.stringify(outcome)}`);
      const crashed = outcomes.findIndex((outcome) => outcome !== "endless" && "crash" in outcome);
      if (crashed >= 0) report(texts[crashed] as string);
      else if (outcomes.includes("endless")) this.result.endless++;
      else if (new Set(outcomes.map((outcome) => JSON.stringify(outcome))).size > 1) report(texts.join("\n"));
    }
  }

  #open(): Program {
    return readProgram(this.kernel, { platform: this.toolchain.platform });
  }

  /** Returns what went wrong, if anything did. */
  async #compile(edits: readonly Survivor[], sought?: string): Promise<string | undefined> {
    const program = this.#open();
    for (const { copy, seed } of edits) randomEdit(program.library(uriOf(copy)), seed);
    // The copies without an edit are not called, so that the compilers skip them.
    const edited = new Set(edits.map(({ copy }) => copy));
    let copy = 0;
    program.main?.transform({
      FunctionExpression: (call, b) => (edited.has(copy++) ? call : b.closure({ body: () => [] })),
    });
    return this.toolchain.finish(program.write(), sought);
  }

  /** Runs all the copies, starting again after each that ends the process. */
  async #run(runner: Runner): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    while (outcomes.length < this.size) {
      const { stdout, crash } = await runner.run(String(outcomes.length));
      const outputs = `${stdout}\n`.split(/^@@ (?:\d+|end)\n/m).slice(1);
      outputs.pop();
      for (const output of outputs)
        outcomes.push(output.includes("@@ refused") ? { crash: output } : { output });
      if (outcomes.length < this.size) outcomes.push(crash === undefined ? "endless" : { crash });
    }
    return outcomes;
  }
}

const uriOf = (index: number): string => `package:hunt/unit${index}.dart`;

export function* seedsFrom(first: number): Generator<number> {
  for (let seed = first; ; seed++) yield seed;
}
