import { showGrowth, showShare, showSize, showTrend } from "../wording.ts";
import { packageTint, tinted } from "./colors.ts";
import { button, el, trendClass } from "./dom.ts";
import { fullName, growthOf, type Item } from "./items.ts";

/** Rows are drawn this many at a time, however many there are. */
const PAGE = 100;

interface Order {
  /** The value of `aria-sort`. `other` is by magnitude, the largest first. */
  readonly direction: "ascending" | "descending" | "other";
  key(item: Item): number | string;
}

const textOrders = (key: Order["key"]): Order[] => [
  { direction: "ascending", key },
  { direction: "descending", key },
];
const numberOrders = (key: Order["key"]): Order[] => textOrders(key).reverse();

interface Column {
  readonly title: string;
  /** Each press of the title takes the next. */
  readonly orders: readonly Order[];
  cell(item: Item): HTMLTableCellElement;
}

export interface TableSetting {
  /** What a share is a share of. */
  readonly whole: number;
  readonly isCompared: boolean;
  open(item: Item): void;
  onSort(): void;
}

export class PartTable {
  readonly element: HTMLElement;
  readonly #body = el("tbody");
  readonly #headers = new Map<Column, HTMLElement>();
  readonly #more = button({ class: "more" }, "Show more", () => this.#showMore());
  #items: readonly Item[] = [];
  readonly #firstColumn: Column;
  #column: Column;
  #turn = 0;

  constructor(private readonly setting: TableSetting) {
    const columns = columnsFor(setting);
    this.#column = columns.find(({ title }) => title === (setting.isCompared ? "Change" : "Size")) as Column;
    this.#firstColumn = this.#column;
    for (const column of columns) {
      const sorter = button({}, column.title, () => this.#sortBy(column));
      this.#headers.set(column, el("th", { scope: "col", class: column.title.toLowerCase() }, sorter));
    }
    const table = el("table", {}, el("thead", {}, el("tr", {}, ...this.#headers.values())), this.#body);
    this.element = el("div", { class: "parts" }, table, this.#more);
  }

  /** Such as `Name ascending`. Undefined for the order that the table starts in. */
  get order(): string | undefined {
    const { title, orders } = this.#column;
    const turn = this.#turn % orders.length;
    return this.#column === this.#firstColumn && turn === 0
      ? undefined
      : `${title} ${orders[turn]?.direction}`;
  }

  set order(order: string | undefined) {
    const [title, direction] = order?.split(" ") ?? [];
    this.#column = [...this.#headers.keys()].find((column) => column.title === title) ?? this.#firstColumn;
    this.#turn = Math.max(
      0,
      this.#column.orders.findIndex((each) => each.direction === direction),
    );
  }

  get firstRow(): HTMLElement | undefined {
    return this.#body.rows[0];
  }

  /** Rows of a higher `rank` come first, until the user sorts them. */
  show(items: readonly Item[], rank?: (item: Item) => number): void {
    const { orders } = this.#column;
    const { direction, key } = orders[this.#turn % orders.length] as Order;
    const sign = direction === "ascending" ? 1 : -1;
    const keyed = items.map((item) => ({ item, key: key(item), rank: rank?.(item) ?? 0 }));
    keyed.sort(
      (a, b) =>
        b.rank - a.rank || (a.key === b.key ? b.item.bytes - a.item.bytes : a.key < b.key ? -sign : sign),
    );
    this.#items = keyed.map(({ item }) => item);
    for (const [column, header] of this.#headers)
      header.ariaSort = column === this.#column ? direction : null;
    this.#body.replaceChildren();
    this.#addPage();
  }

  #sortBy(column: Column): void {
    this.#turn = column === this.#column ? this.#turn + 1 : 0;
    this.#column = column;
    this.show(this.#items);
    this.setting.onSort();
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
  const size = (bytes: number, column: string): HTMLTableCellElement =>
    el("td", { class: column, title: `${bytes.toLocaleString("en-US")} bytes` }, showSize(bytes));
  const change = (item: Item): HTMLTableCellElement => {
    const growth = growthOf(item);
    const trend = growth !== 0 && el("small", {}, showTrend(item.bytes - growth, item.bytes));
    return el("td", { class: `change ${trendClass(growth)}` }, showGrowth(growth), trend);
  };
  const changes: Column[] = [
    {
      title: "Before",
      orders: numberOrders(({ before = 0 }) => before),
      cell: ({ before = 0 }) => size(before, "before"),
    },
    {
      title: "Change",
      orders: [{ direction: "other", key: (item) => Math.abs(growthOf(item)) }, ...numberOrders(growthOf)],
      cell: change,
    },
  ];
  const bySize = numberOrders(({ bytes }) => bytes);
  return [
    { title: "Name", orders: textOrders((item) => fullName(item).name.toLowerCase()), cell: name },
    {
      title: "Kind",
      orders: textOrders(({ kind }) => kind),
      cell: ({ kind }) => el("td", { class: "kind" }, kind),
    },
    { title: "Size", orders: bySize, cell: ({ bytes }) => size(bytes, "size") },
    ...(isCompared ? changes : []),
    { title: "Share", orders: bySize, cell: share },
  ];
}
