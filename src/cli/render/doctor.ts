import type { Examination, Finding } from "../../commands/doctor/examine.ts";
import type { Status } from "../../commands/doctor/platforms.ts";
import type { Colors } from "./text.ts";

export function renderExamination(report: Examination, colors: Colors, verbose = false): string[] {
  const sdk = (found: Examination["flutter"]): string | undefined =>
    found && `${found.version} in ${found.root} ${colors.dim(`(through ${found.foundThrough})`)}`;
  const facts = {
    Dart: sdk(report.dart),
    Flutter: sdk(report.flutter),
    Project: report.project,
    Config: report.config,
    Cache: report.cacheDir,
  };
  const lines = ({ name, ok, using, problems }: Finding): string[] => [
    `  ${ok ? colors.green("✔") : colors.red("✖")} ${name}${using ? colors.dim(` (${using})`) : ""}`,
    ...problems.flatMap(({ message, hint }) => [`      ${message}`, `      ${colors.cyan("fix:")} ${hint}`]),
  ];
  // Outside a project nothing is asked for yet, so what this machine cannot do is no fault.
  const isBrief = report.project === undefined && !verbose;
  const list = (findings: readonly Finding[]): string[] => {
    const absent = findings.filter(({ ok }) => !ok).map(({ name }) => name);
    if (!isBrief || absent.length === 0) return findings.flatMap(lines);
    const note = `  Not available here: ${absent.join(", ")}. --verbose says why.`;
    return [...findings.filter(({ ok }) => ok).flatMap(lines), colors.dim(note)];
  };
  const marks = {
    on: colors.green("✔"),
    guarded: colors.green("✔"),
    off: colors.dim("–"),
    missing: colors.red("✖"),
  };
  const status = (feature: string, { state, reason, fix }: Status): string[] => [
    `    ${marks[state]} ${feature}: ${reason}`,
    ...(fix ? [`        ${colors.cyan("fix:")} ${fix}`] : []),
  ];
  const platforms = report.platforms.flatMap(({ name, transforms, compression }) => [
    `  ${name}`,
    ...status("transforms", transforms),
    ...status("compression", compression),
  ]);
  const section = (title: string, body: readonly string[]): string[] =>
    body.length > 0 ? ["", colors.bold(title), ...body] : [];
  return [
    ...Object.entries(facts).map(([name, value]) => `${name.padEnd(9)}${value ?? colors.dim("none found")}`),
    ...section("Targets", list(report.targets)),
    ...section("Features", list(report.features)),
    ...section('In a plain "flutter build", Xcode or Android Studio', platforms),
  ];
}
