import { type HierarchyRectangularNode, hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import { showGrowth, showSize } from "../wording.ts";
import { changeTint, packageTint, type Tint, tinted } from "./colors.ts";
import { el } from "./dom.ts";
import { areaOf, drawnChildren, gather, growthOf, type Item, shortName } from "./items.ts";

/** In pixels. Only what is large enough to see is laid out, so the work follows the screen, not the report. */
const MIN_AREA = 300;
const TITLE = 20;
const PADDING = 3;
const WIDE = 120;
const MAX_DEPTH = 2;
const STRETCH = 1.8;
/** However small they are, zooming in must bring this many into view. */
const MIN_OUTER_CELLS = 100;

const DIRECTIONS: Readonly<Record<string, readonly [x: number, y: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

interface Box {
  readonly item: Item;
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

export interface MapView {
  readonly scope: Item;
  readonly selected: Item | undefined;
  readonly isSearching: boolean;
  readonly showsChange: boolean;
}

export interface MapListener {
  open(item: Item): void;
  point(item: Item | undefined): void;
}

export class Treemap {
  readonly element: HTMLElement = el("div", {
    class: "map",
    role: "group",
    "aria-label": "Treemap",
    tabindex: "-1",
  });
  readonly #boxes = new WeakMap<EventTarget, Box>();
  #view: MapView | undefined;
  #isPlacingFocus = false;

  constructor(listener: MapListener) {
    const itemAt = ({ target }: Event): Item | undefined =>
      this.#boxes.get((target as Element).closest(".cell") ?? this.element)?.item;
    const open = (event: Event): void => {
      const item = itemAt(event);
      if (item) listener.open(item);
    };
    this.element.addEventListener("click", open);
    // Only the user points. A cell that scrolls under the mouse, or is handed the focus, must not hide what was opened.
    for (const type of ["pointermove", "focusin"])
      this.element.addEventListener(type, (event) => this.#isPlacingFocus || listener.point(itemAt(event)));
    this.element.addEventListener("pointerleave", () => listener.point(undefined));
    this.element.addEventListener("keydown", (event) => {
      const direction = DIRECTIONS[event.key];
      if (direction) this.#move(event.target as HTMLElement, direction);
      else if (event.key === "Enter" || event.key === " ") open(event);
      else return;
      event.preventDefault();
    });
    new ResizeObserver(() => this.#view && this.show(this.#view)).observe(this.element);
  }

  show(view: MapView): void {
    this.#view = view;
    const hadFocus = this.element.contains(document.activeElement);
    const boxes = layOut(view.scope, this.element.clientWidth, this.element.clientHeight, MIN_OUTER_CELLS);
    const cells = boxes.map((box) => {
      const cell = this.#draw(box, 0, view, view.showsChange ? undefined : packageTint(box.item));
      cell.role = "button";
      cell.ariaLabel = `${box.item.name}, ${showSize(box.item.bytes)}`;
      cell.tabIndex = -1;
      return cell;
    });
    this.element.replaceChildren(...cells);
    // The map is one stop for the Tab key, and the arrows move inside it.
    const stop = cells.find((cell) => cell.classList.contains("selected")) ?? cells[0];
    if (stop) stop.tabIndex = 0;
    if (hadFocus) this.focus();
  }

  /** Focuses the selected cell, or else the first. If what is selected has no cell, the map itself. */
  focus(): void {
    const selector = this.#view?.selected ? ":scope > .selected" : '[tabindex="0"]';
    this.#isPlacingFocus = true;
    (this.element.querySelector<HTMLElement>(selector) ?? this.element).focus();
    this.#isPlacingFocus = false;
  }

  #draw(box: Box, depth: number, view: MapView, tint: Tint | undefined): HTMLElement {
    const { item, x, y, width, height } = box;
    const hasRoom = depth < MAX_DEPTH && width > 64 && height > 2.5 * TITLE;
    const inner = hasRoom ? layOut(item, width - 2 * PADDING, height - TITLE - PADDING, 0) : [];
    const figure =
      view.showsChange && growthOf(item) !== 0 ? showGrowth(growthOf(item)) : showSize(item.bytes);
    const label =
      width > 46 &&
      height > 16 &&
      el("div", { class: "label" }, el("span", {}, labelOf(box)), width > 56 && el("small", {}, figure));
    const children = inner.map((child) =>
      this.#draw({ ...child, x: child.x + PADDING, y: child.y + TITLE }, depth + 1, view, tint),
    );
    const cell = el("div", { class: `cell depth-${depth}` }, label, ...children);
    cell.classList.toggle("parent", inner.length > 0);
    cell.classList.toggle("low", height < 34);
    cell.classList.toggle("faded", view.isSearching && item.found === 0);
    cell.classList.toggle("selected", standsFor(item, view.selected));
    Object.assign(cell.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    this.#boxes.set(cell, box);
    return tinted(cell, tint ?? changeTint(item));
  }

  /** To the nearest cell that lies wholly on that side, and best in line. */
  #move(from: HTMLElement, [dx, dy]: readonly [number, number]): void {
    const here = this.#boxes.get(from);
    if (!here) {
      this.element.querySelector<HTMLElement>('[tabindex="0"]')?.focus();
      return;
    }
    const distanceTo = (cell: Element): number => {
      const box = this.#boxes.get(cell) as Box;
      const x = box.x + box.width / 2 - (here.x + here.width / 2);
      const y = box.y + box.height / 2 - (here.y + here.height / 2);
      const gap = dx * x + dy * y - (dx ? box.width + here.width : box.height + here.height) / 2;
      return gap < 0 || cell === from ? Infinity : 10 * gap + Math.abs(dx ? y : x);
    };
    const next = [...this.element.children].reduce((a, b) => (distanceTo(b) < distanceTo(a) ? b : a), from);
    from.tabIndex = -1;
    (next as HTMLElement).tabIndex = 0;
    (next as HTMLElement).focus();
  }
}

/** A narrow cell has room for few letters, and a prefix that many cells share would take them all. */
function labelOf({ item, width }: Box): string {
  return shortName(item).replace(width < WIDE ? /^(package|dart):/ : /^package:/, "");
}

function standsFor(item: Item, selected: Item | undefined): boolean {
  return item === selected || Boolean(selected && item.gathered && item.children?.includes(selected));
}

/** One level: the children of `parent`, with those too small to see gathered in one box. */
function layOut(parent: Item, width: number, height: number, atLeast: number): Box[] {
  const children = drawnChildren(parent);
  const area = (item: Item): number => areaOf(item, parent);
  const smallest = (area(parent) * MIN_AREA) / (width * height);
  const count = Math.max(atLeast, children.findLastIndex((child) => area(child) >= smallest) + 1);
  if (count === 0 || children.length === 0) return [];
  const items =
    count + 1 < children.length
      ? [...children.slice(0, count), gather(parent, children.length - count)]
      : children;
  const level = hierarchy(parent, (item) => (item === parent ? items : undefined));
  const tile = treemap<Item>()
    .tile(wideTiles)
    .size([width, height])
    .paddingInner(atLeast ? 3 : 1)
    .round(true);
  return tile(level.sum((item) => (item === parent ? 0 : area(item))))
    .leaves()
    .map(({ data, x0, y0, x1, y1 }) => ({ item: data, x: x0, y: y0, width: x1 - x0, height: y1 - y0 }));
}

/** Squares, stretched sideways to suit their labels. */
function wideTiles(
  node: HierarchyRectangularNode<Item>,
  x0: number,
  y0: number,
  x1: number,
  y1: number,
): void {
  treemapSquarify.ratio(1)(node, x0 / STRETCH, y0, x1 / STRETCH, y1);
  for (const child of node.children ?? []) [child.x0, child.x1] = [child.x0 * STRETCH, child.x1 * STRETCH];
}
