import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { ADVICE_TITLE, adviceFor, explainAdvice } from "./advice.ts";
import type { TargetDiff } from "./diff.ts";
import type { SizeReport, TargetSize } from "./report.ts";
import { diffHeadline, diffTables, type Row, sizeHeadline, sizeTables, type Table } from "./tables.ts";
import { appliedCompression } from "./trade-off.ts";
import { printable } from "./wording.ts";

export interface MarkdownOptions {
  readonly diffs?: readonly TargetDiff[];
  /** The budgets that were exceeded. */
  readonly failures: readonly Diagnostic[];
  readonly top: number;
}

/** For a pull request: each target's first table, with the others folded away. */
export function renderMarkdown(report: SizeReport, { diffs, failures, top }: MarkdownOptions): string {
  const section = (size: TargetSize): string[] => {
    const diff = diffs?.find(({ target }) => target === size.target);
    const [first, ...others] = (diff ? diffTables(diff, top) : sizeTables(size, top)).map(table);
    const compression = diff ? undefined : appliedCompression(size);
    return [
      `### Size of ${code(printable(report.name))} for ${code(printable(size.target))}`,
      `**${diff ? diffHeadline(diff) : sizeHeadline(size)}**`,
      ...failures
        .filter(({ target }) => target === size.target)
        .map(({ message }) => `> **Over budget:** ${code(message.split("\n")[0] as string)}`),
      ...(first ? [first] : []),
      ...(compression ? [compression] : []),
      ...(others.length > 0 ? ["<details>\n<summary>Details</summary>", ...others, "</details>"] : []),
      ...(diff ? [] : advice(size, top)),
    ];
  };
  return `${report.targets.flatMap(section).join("\n\n")}\n`;
}

function advice(size: TargetSize, top: number): string[] {
  const lines = adviceFor(size, top).flatMap((item) => [
    `- ${code(item.subject)}: ${explainAdvice(item, size).replaceAll("<", "&lt;")}`,
    ...(item.files ?? []).map((file) => `  - ${code(file)}`),
  ]);
  return lines.length > 0 ? [`#### ${ADVICE_TITLE}`, lines.join("\n")] : [];
}

function table({ title, columns, rows }: Table): string {
  // A table's parser takes the backslash off a bar, also inside a code span.
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  const name = (row: Row): string =>
    row.rest ? row.name : code(row.name) + (row.in ? ` in ${code(row.in)}` : "");
  return [
    line([title, ...columns]),
    line([":--", ...columns.map(() => "--:")]),
    ...rows.map((row) => line([name(row), ...row.figures.map((figure) => figure.replace("<", "&lt;"))])),
  ].join("\n");
}

/** In a code span, nothing is a tag, a link or a mention. Its fence is longer than any run of backticks inside. */
function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest > 0 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}
