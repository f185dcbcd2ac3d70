import type { PageTarget } from "../page-data.ts";
import { type PartKind, total } from "../report.ts";
import { showGrowth, showShare, showSize } from "../wording.ts";
import { type Address, follow, stepsTo, stepTo, writeAddress } from "./address.ts";
import { button, checkbox, el, select, trendClass } from "./dom.ts";
import { descendants, fullName, growthOf, type Item, pathTo, shortName, toItem } from "./items.ts";
import { exactness, search } from "./search.ts";
import { PartTable } from "./table.ts";
import { Treemap } from "./treemap.ts";

const LISTS: readonly (readonly [label: string, kind?: PartKind])[] = [
  ["Contents"],
  ["Libraries", "library"],
  ["Classes", "class"],
  ["Functions and fields", "member"],
  ["Files", "file"],
];

/** The treemap and the table, and what they share: the part that is zoomed into, and the search. */
export class Explorer {
  readonly element: HTMLElement;
  readonly #target: PageTarget;
  readonly #map = new Treemap({ open: (item) => this.#open(item), point: (item) => this.#describe(item) });
  readonly #table: PartTable;
  readonly #crumbs = el("nav", { "aria-label": "Zoom" });
  readonly #search = el("input", {
    type: "search",
    placeholder: "Search names",
    "aria-label": "Search names",
  });
  readonly #detail = el("p", { class: "detail" });
  readonly #count = el("p", { class: "count", role: "status" });
  readonly #narrow = checkbox("Code and assets only", true, (checked) => {
    this.go({ ...this.#address, everything: !checked, path: [], selected: undefined });
    this.#remember("push");
  });
  readonly #list = select(
    "List",
    LISTS.map(([label]) => label),
    () => this.#refine(),
  );
  #everything = false;
  #root: Item;
  #scope: Item;
  #selected: Item | undefined;
  #matches: readonly Item[] | undefined;
  #showsChange: boolean;

  constructor(target: PageTarget) {
    const isCompared = hasEarlierSizes(target.parts);
    this.#target = target;
    this.#showsChange = isCompared;
    this.#scope = this.#root = rootOf(target, target.profiled);
    this.#table = new PartTable({
      whole: target.bytes,
      isCompared,
      open: (item) => this.#openRow(item),
      onSort: () => this.#remember("replace"),
    });
    this.#search.addEventListener("input", () => this.#refine());

    const colorByChange = (checked: boolean): void => {
      this.#showsChange = checked;
      this.#showMap();
    };
    const tools = el(
      "div",
      { class: "tools pinned" },
      this.#crumbs,
      isCompared && checkbox("Colour by change", true, colorByChange),
      target.profiled && this.#narrow,
      el("div", { class: "search" }, this.#search, el("kbd", {}, "/")),
    );
    this.element = el(
      "div",
      {},
      tools,
      el("section", { class: "card" }, this.#map.element, this.#detail),
      el(
        "section",
        { class: "card" },
        el("div", { class: "tools" }, this.#list, this.#count),
        target.uncompared && el("p", { class: "note", role: "note" }, target.uncompared),
        this.#table.element,
      ),
    );
  }

  get #listed(): PartKind | undefined {
    return LISTS[this.#list.selectedIndex]?.[1];
  }

  get #address(): Address {
    return {
      target: this.#target.target,
      everything: this.#everything,
      path: stepsTo(this.#scope),
      selected: this.#selected && stepTo(this.#selected),
      search: this.#search.value,
      list: this.#listed,
      sort: this.#table.order,
    };
  }

  /** Shows the place that an address names. The element must be on the page. */
  go({ everything, path, selected, search = "", list, sort }: Address): void {
    const left = this.#scope;
    if (everything !== this.#everything)
      this.#root = rootOf(this.#target, this.#target.profiled && !everything);
    this.#everything = everything;
    (this.#narrow.control as HTMLInputElement).checked = !everything;
    this.#scope = follow(this.#root, path);
    this.#selected =
      pathTo(left).find(({ parent }) => parent === this.#scope) ??
      this.#scope.children?.find((child) => stepTo(child) === selected);
    this.#search.value = search;
    this.#list.selectedIndex = Math.max(
      0,
      LISTS.findIndex(([, kind]) => kind === list),
    );
    this.#table.order = sort;
    this.#find();
  }

  handleKey(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target === this.#search) {
      if (event.key === "Enter") this.#table.element.querySelector<HTMLElement>("tbody button")?.focus();
      else return;
    } else if (event.key === "/") {
      this.#search.focus();
      this.#search.select();
    } else if ((event.key === "Escape" || event.key === "Backspace") && this.#scope.parent) {
      this.#zoomOutTo(this.#scope.parent);
    } else return;
    event.preventDefault();
  }

  #find(): void {
    const query = this.#search.value.trim();
    this.#matches = query ? search(this.#root, query, this.#listed) : undefined;
    // A lower map leaves room for the first matches.
    this.#map.element.classList.toggle("low", this.#matches !== undefined);
    this.#showMap();
    this.#showTable();
    if (this.#matches) this.#table.firstRow?.scrollIntoView({ block: "nearest" });
  }

  #refine(): void {
    this.#find();
    this.#remember("replace");
  }

  #zoomTo(scope: Item): void {
    const how = scope === this.#scope ? "replace" : "push";
    this.#scope = scope;
    this.#remember(how);
  }

  #remember(how: "push" | "replace"): void {
    writeAddress(this.#address, how);
  }

  /** Zooms into a part or, if it has nothing inside, to where it is. */
  #open(item: Item): void {
    const isInView = this.#scope.children?.includes(item);
    this.#selected = item.children ? undefined : item;
    // A class has no classes to list, so the table turns to its contents.
    if (
      item.children &&
      !this.#matches &&
      descendants(item, ({ kind }) => kind === this.#listed).length === 0
    )
      this.#list.selectedIndex = 0;
    this.#zoomTo(item.children ? item : isInView ? this.#scope : (item.parent as Item));
    this.#showMap();
    // Search results are of the whole report, so they stay.
    if (!this.#matches) this.#showTable();
  }

  #openRow(item: Item): void {
    this.#open(item);
    this.#map.focus();
  }

  #zoomOutTo(item: Item): void {
    this.#selected = pathTo(this.#scope).find(({ parent }) => parent === item);
    this.#zoomTo(item);
    this.#showMap();
    if (!this.#matches) this.#showTable();
    this.#map.focus();
  }

  #showMap(): void {
    const crumb = (item: Item): HTMLElement =>
      item === this.#scope
        ? el("strong", { "aria-current": "location" }, shortName(item))
        : button({}, shortName(item), () => this.#zoomOutTo(item));
    this.#crumbs.replaceChildren(...pathTo(this.#scope).map(crumb));
    this.#describe(undefined);
    this.#map.show({
      scope: this.#scope,
      selected: this.#selected,
      isSearching: this.#matches !== undefined,
      showsChange: this.#showsChange,
    });
  }

  #showTable(): void {
    const isListed = ({ kind }: Item): boolean => kind === this.#listed;
    const items =
      this.#matches ?? (this.#listed ? descendants(this.#scope, isListed) : (this.#scope.children ?? []));
    const count = items.length.toLocaleString("en-US");
    this.#count.textContent = this.#matches
      ? `${count} found.${items.length > 0 ? ` All matches take ${showSize(this.#root.found)}.` : ""}`
      : `${count} in ${this.#scope.name}`;
    this.#table.show(
      items,
      this.#matches && !this.#table.order ? exactness(this.#search.value.trim()) : undefined,
    );
  }

  #describe(pointed: Item | undefined): void {
    const item = pointed ?? this.#selected ?? this.#scope;
    const { name, in: place } = fullName(item);
    const growth = growthOf(item);
    const weight = `${showSize(item.bytes)}, ${showShare(item.bytes, this.#target.bytes)} of the total`;
    this.#detail.replaceChildren(
      el("strong", {}, name),
      el("span", {}, item.bytes === 0 && growth ? "gone" : weight),
      ...(growth ? [el("span", { class: trendClass(growth) }, showGrowth(growth))] : []),
      el("span", { class: "place" }, place),
      el(
        "span",
        { class: "keys" },
        el("kbd", {}, "Arrows"),
        " move ",
        el("kbd", {}, "Enter"),
        " zoom in ",
        el("kbd", {}, "Esc"),
        " zoom out",
      ),
    );
  }
}

function hasEarlierSizes(parts: PageTarget["parts"]): boolean {
  return parts.some(({ before }) => before !== undefined);
}

/** An executable is mostly Dart's runtime, which would crowd out all that a user can change. */
function rootOf({ parts, sections, before }: PageTarget, isNarrowed: boolean): Item {
  const overhead = new Set([...sections, ...(before?.sections ?? [])].map(({ name }) => name));
  const children = parts.filter(
    ({ kind, name }) => !(isNarrowed && kind === "section" && overhead.has(name)),
  );
  return toItem({
    name: isNarrowed ? "Code and assets" : "Everything",
    kind: "group",
    bytes: total(children),
    before: hasEarlierSizes(parts) ? children.reduce((sum, part) => sum + (part.before ?? 0), 0) : undefined,
    children,
  });
}
