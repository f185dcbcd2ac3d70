import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Plugin } from "../../core/plugin.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { diffReports, type TargetDiff } from "./diff.ts";
import { checkDestinations } from "./kinds.ts";
import { type Findings, probe } from "./probe.ts";
import { isSavedReport, readReport } from "./read-report.ts";
import { renderReport, type SizeReport } from "./report.ts";

/** What `dart-build size` is asked. */
export interface SizeRequest {
  /** An entry point to build; or a binary, a framework or a saved report. Default: the project's entry point. */
  readonly file?: string;
  readonly html?: string;
  readonly save?: string;
  readonly diff?: string;
  readonly why?: string;
  /** The flags that were given and that only a build can use. */
  readonly buildFlags: readonly string[];
}

export interface SizeHost {
  /** Builds a release with one more plugin. A build that is only over its budget must not reject. */
  build(plugin: Plugin): Promise<void>;
  write(path: string, text: string): void;
}

export interface SizeAnswer extends Findings {
  readonly diffs?: readonly TargetDiff[];
}

export async function reportSize(request: SizeRequest, host: SizeHost): Promise<SizeAnswer> {
  const { file, html, diff } = request;
  checkOutputs(request);
  checkDestinations(request);
  // The earlier report is read first, so that a wrong path costs no build and --save may replace the file.
  const earlier = diff === undefined ? undefined : await loadReport(diff);
  const isProject = file === undefined || file.endsWith(".dart");
  const findings = await (isProject ? fromBuild(request, host) : fromFile(file, request, host));
  const diffs = earlier && diffReports(earlier, findings.report);
  // The build may have put a file there.
  checkDestinations({ html });
  if (html) host.write(html, (await import("./page.ts")).renderPage(findings.report, earlier));
  return { ...findings, diffs };
}

async function loadReport(path: string): Promise<SizeReport> {
  if (isSavedReport(path)) return readReport(path);
  return (await import("./measure-file.ts")).measureFile(path);
}

async function fromFile(
  file: string,
  { save, buildFlags: [flag] }: SizeRequest,
  host: SizeHost,
): Promise<Findings> {
  if (flag)
    throw misuse(
      `${flag} needs a project, and ${file} is already built.`,
      "Leave out the flag, or the file.",
    );
  const report = await loadReport(file);
  if (save) host.write(save, renderReport(report));
  return { report };
}

async function fromBuild({ save, why, buildFlags }: SizeRequest, host: SizeHost): Promise<Findings> {
  if (buildFlags.includes("--dry-run"))
    throw misuse("A dry run makes nothing to measure.", 'Use "dart-build release --dry-run".');
  let findings: Findings | undefined;
  await host.build(
    probe(why, (found) => {
      findings = found;
      // Before the budgets are checked, so that saving the baseline accepts the growth.
      if (save) host.write(save, renderReport(found.report));
    }),
  );
  return findings as Findings;
}

/** No output may replace an input or the other output, but for a report that replaces an earlier one. */
function checkOutputs({ file, html, save, diff }: SizeRequest): void {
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
