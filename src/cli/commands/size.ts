import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { BuildFailure, type BuildResult } from "../../core/result.ts";
import { UsageError } from "../../diagnostics/diagnostic.ts";
import { writeAtomically } from "../../files/atomic.ts";
import { diffReports } from "../../plugins/size/diff.ts";
import { type Findings, probe } from "../../plugins/size/probe.ts";
import { isSavedReport, readReport } from "../../plugins/size/read-report.ts";
import { renderReport, type SizeReport } from "../../plugins/size/report.ts";
import { addBuildFlags, type BuildFlags, toBuildOptions } from "../build-flags.ts";
import { printJson } from "../render/json.ts";
import { printSizes, printWhy } from "../render/size.ts";
import { showPath } from "../render/text.ts";

interface SizeFlags extends BuildFlags {
  readonly html?: string;
  readonly save?: string;
  readonly diff?: string;
  readonly markdown?: boolean;
  readonly why?: string;
  readonly top: number;
}

interface Outcome extends Findings {
  /** Of a build, which may have failed after it was measured. */
  readonly result?: BuildResult;
  readonly exitCode?: number;
}

export function register(program: Command): void {
  const command = program
    .command("size")
    .description("show where the bytes of a release are")
    .argument("[file]", "an entry point to build; or a binary, a framework or a saved report")
    .option("--html <file>", "write a page with a treemap")
    .option("--save <file>", "write the report, for --diff or as a baseline")
    .option("--diff <earlier>", "compare with a saved report or a binary")
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts(["json", "why"]))
    .option("--why <package>", "show the imports that bring in a package or a library")
    .option("--top <count>", "how many rows each table has", parseCount, 10);
  addBuildFlags(command).action(size);
}

function parseCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

async function size(file: string | undefined, flags: SizeFlags): Promise<void> {
  const { html, diff, markdown, top, json } = flags;
  checkOutputs(file, flags);
  // First, so that a slip costs no build, and --save may replace the file.
  const earlier = diff === undefined ? undefined : await loadReport(diff);
  const isProject = file === undefined || file.endsWith(".dart");
  const { report, why, result, exitCode } = await (isProject
    ? fromBuild(file, flags)
    : fromFile(file, flags));
  const diffs = earlier && diffReports(earlier, report);
  if (html) writeAtomically(html, (await import("../../plugins/size/page.ts")).renderPage(report, earlier));

  if (json) {
    const built = (name: string): object | undefined => result?.targets.find(({ target }) => target === name);
    const targets = report.targets.map((target) => ({ ...built(target.target), ...target }));
    const { ok = true, steps = [], diagnostics } = result ?? {};
    printJson({ ok, ...report, targets, diff: diffs, why, steps, diagnostics });
  } else if (markdown) {
    const failures = result?.diagnostics.filter(({ code }) => code === "size-budget-exceeded") ?? [];
    const { renderMarkdown } = await import("../../plugins/size/markdown.ts");
    process.stdout.write(renderMarkdown(report, { diffs, failures, top }));
  } else {
    if (!why || diffs) printSizes(report, diffs, top);
    if (why) printWhy(why, top);
  }
  if (html) process.stderr.write(`Wrote ${showPath(html)}\n`);
  process.exitCode = exitCode;
}

async function loadReport(path: string): Promise<SizeReport> {
  if (isSavedReport(path)) return readReport(path);
  return (await import("../../plugins/size/measure-file.ts")).measureFile(path);
}

async function fromFile(file: string, flags: SizeFlags): Promise<Outcome> {
  const { html, save, diff, markdown, top, json, verbose, cache, ...forBuilds } = flags;
  const [misplaced] = cache ? Object.keys(forBuilds) : ["noCache"];
  if (misplaced) {
    const flag = `--${misplaced.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
    throw misuse(
      `${flag} needs a project, and ${file} is already built.`,
      "Leave out the flag, or the file.",
    );
  }
  const report = await loadReport(file);
  if (save) writeAtomically(save, renderReport(report));
  return { report };
}

async function fromBuild(entry: string | undefined, flags: SizeFlags): Promise<Outcome> {
  const { html, save, diff, markdown, top, why, ...buildFlags } = flags;
  if (flags.dryRun)
    throw misuse("A dry run makes nothing to measure.", 'Use "dart-build release --dry-run".');
  let findings: Findings | undefined;
  const plugin = probe(why, (found) => {
    findings = found;
    // Before the budgets are checked, so that saving the baseline accepts the growth.
    if (save) writeAtomically(save, renderReport(found.report));
  });
  const { reportedBuild } = await import("../reported-build.ts");
  try {
    const result = await reportedBuild(
      { ...toBuildOptions("release", entry, buildFlags), plugins: [plugin] },
      flags,
    );
    return { ...(findings as Findings), result };
  } catch (error) {
    // A report is wanted most when the build is over its budget.
    if (!findings || !(error instanceof BuildFailure) || error.code !== "size-budget-exceeded") throw error;
    return { ...findings, result: error.result, exitCode: error.exitCode };
  }
}

/** No output may replace an input or the other output, but for a report that replaces an earlier one. */
function checkOutputs(file: string | undefined, { html, save, diff }: SizeFlags): void {
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));
  const binaries = [file, diff].filter((path) => path && !isSavedReport(path));
  for (const [flag, output, taken] of [
    ["--html", html, [file, diff, save]],
    ["--save", save, binaries],
  ] as const) {
    if (output && taken.some((path) => path && real(path) === real(output)))
      throw misuse(`${flag} would overwrite ${output}.`, "Give it a file of its own.");
  }
}

function misuse(message: string, hint: string): UsageError {
  return new UsageError({ code: "size-usage", message, hint });
}
