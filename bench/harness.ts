import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { root } from "../scripts/constants.ts";
import { sdk } from "../test/support/sdks.ts";
import { generateProgram, type Shape } from "./program.ts";

export interface Figure {
  readonly name: string;
  readonly value: number;
  /** `x` for a ratio. */
  readonly unit: "x" | "s" | "MB" | "edits";
  /** The most that it should be. */
  readonly limit?: number;
  readonly note?: string;
}

/** A checkout of the program under test, with its packages resolved and a cache of its own. */
export interface Checkout {
  readonly root: string;
  readonly entry: string;
  readonly cacheDir: string;
  /** The `package:` URI of a library that the program uses, and its file. */
  readonly library: { readonly uri: string; readonly path: string };
  /**
   * Changes a `=>` function in `library`, and so the program's code. The compiler takes that for a new declaration,
   * and recompiles all that import it. Equal numbers give equal text.
   */
  edit(version: number): void;
  /** The same change inside braces, for which the compiler recompiles `library` alone. */
  editBody(version: number): void;
}

export interface Pairing {
  readonly ours: () => Promise<unknown>;
  readonly baseline: () => Promise<unknown>;
  /** Runs, untimed, before each pair. */
  readonly prepare?: (round: number) => unknown;
  readonly rounds?: number;
}

export const cliPath = join(root, "dist/cli.js");

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[sorted.length >> 1] as number) + (sorted[(sorted.length - 1) >> 1] as number)) / 2;
}

export async function seconds(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

/** What a suite measures with. A suite is `bench/suites/<name>.ts`, whose default export takes one of these. */
export class Bench {
  readonly sdk = sdk;
  readonly figures: Figure[] = [];
  readonly #scratch = realpathSync(mkdtempSync(join(tmpdir(), "dart-build-bench-")));

  constructor(
    readonly rounds: number,
    /** Makes a checkout of the user's own project instead of the generated one. */
    readonly copyProject?: (dir: string) => Omit<Checkout, "cacheDir" | "edit" | "editBody">,
  ) {}

  tempDir(): string {
    return mkdtempSync(join(this.#scratch, "dir-"));
  }

  /** The program under test; with a `shape`, always a generated one. */
  async checkout(shape?: Shape): Promise<Checkout> {
    const dir = this.tempDir();
    const program =
      shape === undefined && this.copyProject
        ? this.copyProject(dir)
        : generateProgram(dir, shape ?? 100_000);
    await this.dart(program.root, ["pub", "get", "--offline"]);
    const { uri, path } = program.library;
    const original = readFileSync(path, "utf8");
    const write = (body: string): void =>
      writeFileSync(path, `${original}\n@pragma('vm:entry-point')\nString benchmarkEdit() ${body}\n`);
    const edit = (version: number): void => write(`=> 'edit ${version}';`);
    const editBody = (version: number): void => write(`{ return 'edit ${version}'; }`);
    edit(0);
    return { ...program, library: { uri, path }, cacheDir: this.tempDir(), edit, editBody };
  }

  /** The same checkout in another folder, with an empty cache. */
  copy(checkout: Checkout): Pick<Checkout, "root" | "entry" | "cacheDir"> {
    const dir = this.tempDir();
    const parent = join(checkout.root, "..");
    cpSync(parent, dir, {
      recursive: true,
      preserveTimestamps: true,
      filter: (path) => path !== join(checkout.root, "build"),
    });
    const moved = (path: string): string => dir + path.slice(parent.length);
    return { root: moved(checkout.root), entry: moved(checkout.entry), cacheDir: this.tempDir() };
  }

  env(cacheDir: string): Record<string, string> {
    return { DART_SDK: sdk.root, DART_BUILD_CACHE_DIR: cacheDir, DASH__SUPPRESS_ANALYTICS: "true" };
  }

  /** Runs the bundled CLI, which must succeed. */
  cli(
    { root: cwd, cacheDir }: Pick<Checkout, "root" | "cacheDir">,
    args: readonly string[],
    nodeArgs: readonly string[] = [],
  ) {
    return execa(process.execPath, [...nodeArgs, cliPath, ...args], { cwd, env: this.env(cacheDir) });
  }

  dart(cwd: string, args: readonly string[]) {
    return execa(sdk.dart, ["--suppress-analytics", ...args], { cwd });
  }

  /** The peak memory of the CLI's own process, in MB, without the tools that it starts. */
  async peakMemory(checkout: Pick<Checkout, "root" | "cacheDir">, args: readonly string[]): Promise<number> {
    const probe = "process.on('exit', () => process.stderr.write('\\n' + process.resourceUsage().maxRSS))";
    const { stderr } = await this.cli(checkout, args, [
      "--import",
      `data:text/javascript,${encodeURIComponent(probe)}`,
    ]);
    return (Number(stderr.split("\n").at(-1)) * 1024) / 1e6;
  }

  /** Times the two in turn, alternating which goes first. The ratio and the difference are medians over the pairs. */
  async paired({ ours, baseline, prepare, rounds = this.rounds }: Pairing) {
    const pairs: { ours: number; baseline: number }[] = [];
    for (let round = 1; round <= rounds; round++) {
      await prepare?.(round);
      const first = round % 2 ? await seconds(ours) : undefined;
      const theirs = await seconds(baseline);
      pairs.push({ ours: first ?? (await seconds(ours)), baseline: theirs });
    }
    const over = (pick: (pair: (typeof pairs)[number]) => number): number => median(pairs.map(pick));
    const times = { ours: over((pair) => pair.ours), baseline: over((pair) => pair.baseline) };
    return {
      ...times,
      ratio: over((pair) => pair.ours / pair.baseline),
      difference: over((pair) => pair.ours - pair.baseline),
      note: `${times.ours.toFixed(2)} s against ${times.baseline.toFixed(2)} s`,
    };
  }

  /** Records several cases' ratios to a slow baseline, which runs once a round, just before them. */
  async againstOne(
    baseline: Pairing["baseline"],
    cases: readonly (Pick<Pairing, "ours" | "prepare"> & { name: string; limit: number })[],
  ): Promise<void> {
    const times = cases.map((): [ours: number, baseline: number][] => []);
    for (let round = 1; round <= this.rounds; round++) {
      const theirs = await seconds(baseline);
      for (const [index, { ours, prepare }] of cases.entries()) {
        await prepare?.(round);
        times[index]?.push([await seconds(ours), theirs]);
      }
    }
    for (const [index, { name, limit }] of cases.entries()) {
      const over = (pick: (ours: number, theirs: number) => number): number =>
        median((times[index] ?? []).map((pair) => pick(...pair)));
      const note = `${over((ours) => ours).toFixed(2)} s against ${over((_, theirs) => theirs).toFixed(2)} s`;
      this.record({ name, limit, value: over((ours, theirs) => ours / theirs), unit: "x", note });
    }
  }

  record(figure: Figure): void {
    this.figures.push(figure);
    const { name, value, unit, limit, note } = figure;
    const verdict = limit === undefined ? "" : `${value <= limit ? "within" : "OVER"} ${limit}`;
    console.log(
      `${name.padEnd(58)} ${`${value.toPrecision(3)} ${unit}`.padStart(10)}  ${verdict.padEnd(12)} ${note ?? ""}`,
    );
  }

  close(): void {
    rmSync(this.#scratch, { recursive: true, force: true });
  }
}
