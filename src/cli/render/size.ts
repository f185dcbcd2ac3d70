import {
  ADVICE_TITLE,
  adviceFor,
  appliedCompression,
  diffHeadline,
  diffTables,
  explainAdvice,
  type Import,
  printable,
  type SizeReport,
  sizeHeadline,
  sizeTables,
  type Table,
  type TargetDiff,
  type TargetSize,
  type Why,
} from "../../plugins/size/index.ts";
import { type Colors, colorsFor, showBytes } from "./text.ts";

const COLUMN = 9;

const ROOTS: Record<Why["rootKind"], string> = {
  entry: "the entry point",
  added: "added by the build",
  platform: "a part of the Dart SDK that the program does not import",
};

/** Each target's tables or, if it has a diff, those of its changes. */
export function printSizes(report: SizeReport, diffs: readonly TargetDiff[] | undefined, top: number): void {
  const colors = colorsFor(process.stdout);
  const blocks = (size: TargetSize): string[] => {
    const diff = diffs?.find(({ target }) => target === size.target);
    const title = colors.bold(printable(`${report.name} for ${size.target}:`));
    const show = (table: Table): string => showTable(table, colors);
    if (diff) return [`${title} ${diffHeadline(diff)}`, ...diffTables(diff, top).map(show)];
    const compression = appliedCompression(size);
    return [
      `${title} ${sizeHeadline(size)}${diffs ? " (not in the earlier report)" : ""}`,
      ...sizeTables(size, top).map(show),
      ...(compression ? [compression] : []),
      ...showAdvice(size, top, colors),
    ];
  };
  process.stdout.write(`${report.targets.flatMap(blocks).join("\n\n")}\n`);
}

function showAdvice(size: TargetSize, top: number, colors: Colors): string[] {
  const lines = adviceFor(size, top).flatMap((item) => [
    `  ${item.subject}`,
    `    ${explainAdvice(item, size)}`,
    ...(item.files ?? []).map((file) => `    ${colors.dim(file)}`),
  ]);
  return lines.length > 0 ? [[colors.bold(ADVICE_TITLE), ...lines].join("\n")] : [];
}

/** The figures come first, so that a name may have any length. */
function showTable({ title, columns, rows }: Table, colors: Colors): string {
  const align = (cells: readonly string[]): string => cells.map((cell) => cell.padStart(COLUMN)).join(" ");
  const lines = rows.map(({ figures, name, in: place, growth, rest }) => {
    const paint = growth === undefined ? String : growth > 0 ? colors.red : colors.green;
    const label = (rest ? colors.dim(name) : name) + (place ? `  ${colors.dim(place)}` : "");
    return `${paint(align(figures.slice(0, 2)))}${figures.length > 2 ? ` ${align(figures.slice(2))}` : ""}  ${label}`;
  });
  return [colors.bold(`${align(columns)}  ${title}`), ...lines].join("\n");
}

export function printWhy(answers: readonly Why[], top: number): void {
  const colors = colorsFor(process.stdout);
  const place = ({ from, line }: Import): string => printable(line ? `${from}:${line}` : from);
  const block = ({ target, subject, bytes, root, rootKind, chain, otherImports }: Why): string => {
    const weight = bytes > 0 ? showBytes(bytes) : "no bytes after tree shaking";
    const cut = otherImports.length - top;
    return [
      `${colors.bold(printable(subject))} in ${target}: ${weight}`,
      `  ${printable(root)} ${colors.dim(`(${ROOTS[rootKind]})`)}`,
      ...chain.map(
        ({ kind, to, line }) => `  ${kind}s ${printable(to)}${line ? colors.dim(` (line ${line})`) : ""}`,
      ),
      ...(otherImports.length > 0 ? ["It is also imported by:"] : []),
      ...otherImports.slice(0, top).map((other) => `  ${place(other)}`),
      ...(cut > 0 ? [colors.dim(`  ${cut} more`)] : []),
    ].join("\n");
  };
  process.stdout.write(`${answers.map(block).join("\n\n")}\n`);
}
