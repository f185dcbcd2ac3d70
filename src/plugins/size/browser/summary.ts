import type { PageTarget } from "../page-data.ts";
import { showGrowth, showSize, showTrend, tradeOff } from "../wording.ts";
import { sectionTint, tinted } from "./colors.ts";
import { el, trendClass } from "./dom.ts";

/** The cards above the treemap. */
export function summary(target: PageTarget): HTMLElement {
  return el("div", { class: "summary" }, totals(target), sections(target), compression(target));
}

function card(title: string, ...children: readonly HTMLElement[]): HTMLElement {
  return el("section", { class: "card", "aria-label": title }, el("h2", {}, title), ...children);
}

function totals({ bytes, zippedBytes, before }: PageTarget): HTMLElement {
  const figure = (label: string, now: number, then: number | undefined): HTMLElement =>
    el(
      "p",
      { class: "figure", title: `${now.toLocaleString("en-US")} bytes` },
      el("strong", {}, showSize(now)),
      el("span", {}, label),
      then !== undefined &&
        el("small", { class: trendClass(now - then) }, `${showGrowth(now - then)} (${showTrend(then, now)})`),
    );
  return card(
    "Total",
    figure("on disk", bytes, before?.bytes),
    figure("zipped", zippedBytes, before?.zippedBytes),
  );
}

function sections({ sections, before }: PageTarget): HTMLElement {
  const earlier = new Map(before?.sections.map(({ name, bytes }) => [name, bytes]));
  const gone = [...earlier.keys()].filter((name) => !sections.some((section) => section.name === name));
  const all = [
    ...sections.toSorted((a, b) => b.bytes - a.bytes),
    ...gone.map((name) => ({ name, bytes: 0 })),
  ];
  const legend = all.map(({ name, bytes }) => {
    const growth = before ? bytes - (earlier.get(name) ?? 0) : 0;
    return el(
      "li",
      {},
      tinted(el("i", { class: "swatch" }), sectionTint(name)),
      el("span", {}, name),
      growth !== 0 && el("small", { class: trendClass(growth) }, showGrowth(growth)),
      el("b", {}, showSize(bytes)),
    );
  });
  const stack = el("div", { class: "stack" }, ...all.map(({ name, bytes }) => segment(bytes, name)));
  return card("Sections", stack, el("ul", { class: "legend" }, ...legend));
}

function compression(target: PageTarget): HTMLElement | undefined {
  const trade = tradeOff(target);
  if (!trade || !target.compression) return undefined;
  const { applied, inflatedBytes, deflatedBytes } = target.compression;
  const row = (label: string, bytes: number, data: number, isBuilt: boolean): HTMLElement[] => [
    el("span", {}, label),
    el(
      "div",
      { class: "stack" },
      segment(bytes - data, "runtime"),
      segment(data, "data"),
      segment(trade.plainBytes - bytes),
    ),
    el("b", {}, `${isBuilt ? "" : "≈ "}${showSize(bytes)}`),
  ];
  const bars = el(
    "div",
    { class: "trade" },
    ...row("Plain", trade.plainBytes, inflatedBytes, !applied),
    ...row("Compressed", trade.compressedBytes, deflatedBytes, applied),
  );
  return card("Compression", bars, el("p", { class: "note" }, `${trade.saving} ${trade.cost}`));
}

/** One piece of a stacked bar, in a section's colour or in none. */
function segment(bytes: number, section?: string): HTMLElement {
  const element = section ? tinted(el("i", { class: "swatch" }), sectionTint(section)) : el("i");
  element.style.flexGrow = String(bytes);
  return element;
}
