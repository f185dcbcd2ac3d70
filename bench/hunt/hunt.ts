/**
 * Looks for an edit that passes the verifier and then crashes the VM, the type flow analysis, gen_snapshot or the
 * compiled program. One build holds many edits, each in its own copy of a small library.
 */
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { type Program, readProgram } from "../../src/kernel/index.ts";
import { EditChecker } from "../../src/kernel/verify/edits.ts";
import { BuildError } from "../../src/system/diagnostics/diagnostic.ts";
import type { TestSdk } from "../../test/support/sdks.ts";
import { randomEdit } from "./edits.ts";

const here = dirname(fileURLToPath(import.meta.url));
const UNITS = readdirSync(join(here, "units")).sort();
/** Without a new line of output for this long, a program is taken to be in an endless loop. */
const PATIENCE_MS = 20_000;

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
  /** Edits that passed, and were built and run in the VM and as compiled code. */
  run: number;
  /** Those of them that never ended, which is no crash. */
  endless: number;
  readonly findings: Finding[];
}

/** What each copy printed; for one that did not end in order, how it ended. */
type Outcome = { readonly output: string } | { readonly crash: string } | "endless";

export class Hunt {
  readonly result: HuntResult = { refused: 0, run: 0, endless: 0, findings: [] };
  readonly #platform: Buffer;
  readonly #kernel: Buffer;
  readonly #unedited: Program;
  /** Edits are tried in one program until it has no unused copy left: to read the platform costs more than to verify. */
  #scratch: Program;
  readonly #used = new Set<number>();

  /** @param dir An empty folder. @param copies How many copies of each unit a build holds. */
  static async start(sdk: TestSdk, dir: string, copies: number): Promise<Hunt> {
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
    await execa({ cwd: dir })(sdk.runtime, [
      sdk.genKernel,
      ...["--platform", sdk.productPlatform, "--packages", "packages.json", "--no-link-platform"],
      ...["-o", "plain.dill", "package:hunt/main.dart"],
    ]);
    return new Hunt(sdk, dir, count);
  }

  private constructor(
    readonly sdk: TestSdk,
    readonly dir: string,
    /** How many edits a build holds. */
    readonly size: number,
  ) {
    this.#platform = readFileSync(sdk.productPlatform);
    this.#kernel = readFileSync(join(dir, "plain.dill"));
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
      const failure: string | undefined = await this.#compile(part, problem.startsWith("gen_kernel"));
      suspects = failure === undefined ? suspects.filter((edit) => !part.includes(edit)) : part;
      problem = failure ?? problem;
    }
    this.result.findings.push({ ...(suspects[0] as Survivor), problem });
    return this.#build(edits.filter((edit) => edit !== suspects[0]));
  }

  async #compare(edits: readonly Survivor[]): Promise<void> {
    const inVm = await this.#run(this.sdk.dart, "app.dill");
    const compiled = await this.#run(this.sdk.runtime, "app.aot");
    for (const edit of edits) {
      const report = (problem: string): number => this.result.findings.push({ ...edit, problem });
      const [jit, aot] = [inVm[edit.copy], compiled[edit.copy]] as [Outcome, Outcome];
      if (jit !== "endless" && "crash" in jit) report(`The VM: ${jit.crash}`);
      else if (aot !== "endless" && "crash" in aot) report(`The compiled program: ${aot.crash}`);
      else if (jit === "endless" || aot === "endless") this.result.endless++;
      else if (jit.output !== aot.output)
        report(
          `The VM printed ${JSON.stringify(jit.output)},\nthe compiled program ${JSON.stringify(aot.output)}`,
        );
    }
  }

  #open(): Program {
    return readProgram(this.#kernel, { platform: this.#platform });
  }

  /** Returns what went wrong, if anything did. */
  async #compile(edits: readonly Survivor[], analysesOnly = false): Promise<string | undefined> {
    const { dir, sdk } = this;
    const program = this.#open();
    for (const { copy, seed } of edits) randomEdit(program.library(uriOf(copy)), seed);
    // The copies without an edit are not called, so that the compilers skip them.
    const edited = new Set(edits.map(({ copy }) => copy));
    let copy = 0;
    program.main?.transform({
      FunctionExpression: (call, b) => (edited.has(copy++) ? call : b.closure({ body: () => [] })),
    });
    const kernel = program.write();
    writeFileSync(join(dir, "app.dill"), kernel);
    writeFileSync(join(dir, "linked.dill"), Buffer.concat([this.#platform, kernel]));
    const tool = execa({ cwd: dir, reject: false, all: true, timeout: 15 * PATIENCE_MS });
    const analysis = await tool(sdk.runtime, [
      sdk.genKernel,
      ...[
        "--aot",
        "--platform",
        sdk.productPlatform,
        "--from-dill",
        "linked.dill",
        "-o",
        "aot.dill",
        "main.dart",
      ],
    ]);
    if (analysis.failed) return `gen_kernel: ${analysis.all.slice(0, 3000)}`;
    if (analysesOnly) return undefined;
    const snapshot = await tool(sdk.genSnapshot, [
      "--snapshot-kind=app-aot-elf",
      "--elf=app.aot",
      "aot.dill",
    ]);
    return snapshot.failed ? `gen_snapshot: ${snapshot.all.slice(0, 3000)}` : undefined;
  }

  /** Runs all the copies, starting again after each that ends the process. */
  async #run(command: string, file: string): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    while (outcomes.length < this.size) {
      const child = execa(command, [file, String(outcomes.length)], {
        cwd: this.dir,
        reject: false,
        killSignal: "SIGKILL",
      });
      const watchdog = setTimeout(() => child.kill(), PATIENCE_MS);
      child.stdout.on("data", () => watchdog.refresh());
      const { stdout, stderr, signal, exitCode } = await child;
      clearTimeout(watchdog);
      const outputs = `${stdout}\n`.split(/^@@ (?:\d+|end)\n/m).slice(1);
      outputs.pop();
      for (const output of outputs)
        outcomes.push(output.includes("@@ refused") ? { crash: output } : { output });
      if (outcomes.length < this.size)
        outcomes.push(
          signal === "SIGKILL" ? "endless" : { crash: `${signal ?? exitCode} ${stderr.slice(0, 1500)}` },
        );
    }
    return outcomes;
  }
}

const uriOf = (index: number): string => `package:hunt/unit${index}.dart`;

export function* seedsFrom(first: number): Generator<number> {
  for (let seed = first; ; seed++) yield seed;
}
