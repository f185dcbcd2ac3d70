import { showGrowth, showShare, showSize, showTrend } from "../wording.ts";
import { packageTint, tinted } from "./colors.ts";
import { button, el, trendClass } from "./dom.ts";
import { fullName, growthOf, type Item } from "./items.ts";

/** Rows are drawn this many at a time, however many there are. */
const PAGE = 100;

interface Column {
  readonly title: string;
  readonly isText?: boolean;
  sortKey(item: Item): number | string;
  cell(item: Item): HTMLTableCellElement;
}

export interface TableSetting {
  /** What a share is a share of. */
  readonly whole: number;
  readonly isCompared: boolean;
  open(item: Item): void;
}

export class PartTable {
  readonly element: HTMLElement;
  readonly #body = el("tbody");
  readonly #headers = new Map<Column, HTMLElement>();
  readonly #more = button({ class: "more" }, "Show more", () => this.#showMore());
  #items: readonly Item[] = [];
  #column: Column;
  #isAscending = false;

  constructor(setting: TableSetting) {
    const columns = columnsFor(setting);
    this.#column = columns.find(({ title }) => title === (setting.isCompared ? "Change" : "Size")) as Column;
    for (const column of columns) {
      const sorter = button({}, column.title, () => this.#sortBy(column));
      this.#headers.set(column, el("th", { scope: "col", class: column.title.toLowerCase() }, sorter));
    }
    const table = el("table", {}, el("thead", {}, el("tr", {}, ...this.#headers.values())), this.#body);
    this.element = el("div", { class: "parts" }, table, this.#more);
  }

  show(items: readonly Item[]): void {
    const sign = this.#isAscending ? 1 : -1;
    const keyed = items.map((item) => ({ item, key: this.#column.sortKey(item) }));
    keyed.sort((a, b) => (a.key === b.key ? b.item.bytes - a.item.bytes : a.key < b.key ? -sign : sign));
    this.#items = keyed.map(({ item }) => item);
    for (const [column, header] of this.#headers)
      header.ariaSort = column !== this.#column ? null : this.#isAscending ? "ascending" : "descending";
    this.#body.replaceChildren();
    this.#addPage();
  }

  #sortBy(column: Column): void {
    this.#isAscending = column === this.#column ? !this.#isAscending : column.isText === true;
    this.#column = column;
    this.show(this.#items);
  }

  #showMore(): void {
    this.#addPage()[0]?.querySelector("button")?.focus();
  }

  #addPage(): HTMLElement[] {
    const start = this.#body.rows.length;
    const rows = this.#items
      .slice(start, start + PAGE)
      .map((item) => el("tr", {}, ...[...this.#headers.keys()].map((column) => column.cell(item))));
    this.#body.append(...rows);
    this.#more.hidden = start + PAGE >= this.#items.length;
    return rows;
  }
}

function columnsFor({ whole, isCompared, open }: TableSetting): Column[] {
  const name = (item: Item): HTMLTableCellElement => {
    const { name, in: place } = fullName(item);
    const swatch = tinted(el("i", { class: "swatch" }), packageTint(item));
    return el(
      "td",
      { class: "name" },
      swatch,
      button({}, name, () => open(item)),
      el("span", {}, place),
    );
  };
  const share = ({ bytes }: Item): HTMLTableCellElement => {
    const bar = el("i", { class: "bar" });
    bar.style.setProperty("--share", `${(100 * bytes) / whole}%`);
    return el("td", { class: "share" }, bar, el("span", {}, showShare(bytes, whole)));
  };
  const size = (bytes: number): HTMLTableCellElement =>
    el("td", { title: `${bytes.toLocaleString("en-US")} bytes` }, showSize(bytes));
  const change = (item: Item): HTMLTableCellElement => {
    const growth = growthOf(item);
    const trend = growth !== 0 && el("small", {}, showTrend(item.bytes - growth, item.bytes));
    return el("td", { class: trendClass(growth) }, showGrowth(growth), trend);
  };
  const changes: Column[] = [
    { title: "Before", sortKey: ({ before = 0 }) => before, cell: ({ before = 0 }) => size(before) },
    { title: "Change", sortKey: (item) => Math.abs(growthOf(item)), cell: change },
  ];
  return [
    { title: "Name", isText: true, sortKey: (item) => fullName(item).name.toLowerCase(), cell: name },
    {
      title: "Kind",
      isText: true,
      sortKey: ({ kind }) => kind,
      cell: ({ kind }) => el("td", { class: "kind" }, kind),
    },
    { title: "Size", sortKey: ({ bytes }) => bytes, cell: ({ bytes }) => size(bytes) },
    ...(isCompared ? changes : []),
    { title: "Share", sortKey: ({ bytes }) => bytes, cell: share },
  ];
}
