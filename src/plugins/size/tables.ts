/** The tables of a report, for the terminal and for Markdown to lay out. */
import { type Change, growth, type NamedChange, type TargetDiff } from "./diff.ts";
import { findParts, type Located, largest } from "./ranking.ts";
import { type Part, type SectionSize, type TargetSize, total } from "./report.ts";
import { printable, showGrowth, showShare, showSize, showTrend } from "./wording.ts";

export interface Row {
  /** The user's text, unless the row is the `rest`. */
  readonly name: string;
  readonly in?: string;
  readonly figures: readonly string[];
  /** In bytes, in a table of changes. */
  readonly growth?: number;
  /** It sums up the rows that were cut. */
  readonly rest?: boolean;
}

export interface Table {
  readonly title: string;
  readonly columns: readonly string[];
  readonly rows: readonly Row[];
}

type Placed = Partial<Pick<Located, "in">>;

const label = (item: { readonly name: string } & Placed): Pick<Row, "name" | "in"> => ({
  name: printable(item.name),
  in: item.in && printable(item.in),
});

export function sizeTables({ bytes, sections, parts, profiled }: TargetSize, top: number): Table[] {
  const row = (item: SectionSize & Placed): Row => ({
    ...label(item),
    figures: [showSize(item.bytes), showShare(item.bytes, bytes)],
  });
  const ranked = (kind: Part["kind"]): Row[] =>
    largest(
      findParts(parts, (part) => part.kind === kind),
      (part) => part.bytes,
      top,
    ).map(({ part, name, in: place }) =>
      row({ name, bytes: part.bytes, in: kind === "library" ? undefined : place }),
    );
  const packages = parts.filter(({ name }) => !sections.some((section) => section.name === name));
  const cut = packages.slice(top);
  const rest =
    cut.length > 0 ? [{ ...row({ name: `${cut.length} more`, bytes: total(cut) }), rest: true }] : [];
  return tables(["Size", "Share"], {
    Section: sections.toSorted((a, b) => b.bytes - a.bytes).map(row),
    Package: profiled ? [...packages.slice(0, top).map(row), ...rest] : [],
    Library: ranked("library"),
    Class: ranked("class"),
    Function: ranked("member"),
    File: ranked("file"),
  });
}

export function diffTables({ packages, symbols, sections }: TargetDiff, top: number): Table[] {
  const row = (change: NamedChange & Placed): Row => ({
    ...label(change),
    figures: [
      showGrowth(growth(change)),
      showTrend(change.before, change.after),
      showSize(change.before),
      showSize(change.after),
    ],
    growth: growth(change),
  });
  const cut = packages.slice(top);
  const sum = (side: keyof Change): number => cut.reduce((bytes, change) => bytes + change[side], 0);
  const rest = { name: `${cut.length} more`, before: sum("before"), after: sum("after") };
  return tables(["Change", "", "Before", "After"], {
    Package: [...packages.slice(0, top).map(row), ...(cut.length > 0 ? [{ ...row(rest), rest: true }] : [])],
    "Function or file": symbols.slice(0, top).map(row),
    Section: sections.map(row),
  });
}

function tables(columns: readonly string[], rowsByTitle: Record<string, Row[]>): Table[] {
  return Object.entries(rowsByTitle).flatMap(([title, rows]) =>
    rows.length > 0 ? { title, columns, rows } : [],
  );
}

export function sizeHeadline({ bytes, zippedBytes }: TargetSize): string {
  return `${showSize(bytes)} (${bytes.toLocaleString("en-US")} bytes), ${showSize(zippedBytes)} zipped`;
}

export function diffHeadline({ bytes, zippedBytes }: TargetDiff): string {
  const show = (change: Change): string =>
    growth(change) === 0
      ? `${showSize(change.after)} (no change)`
      : `${showSize(change.after)} (${showGrowth(growth(change))}, ${showTrend(change.before, change.after)})`;
  return `${show(bytes)}, zipped ${show(zippedBytes)}`;
}
