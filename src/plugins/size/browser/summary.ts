import { ADVICE_TITLE, adviceFor, explainAdvice } from "../advice.ts";
import type { PageTarget } from "../page-data.ts";
import { memoryCost, type Variant, variantsOf } from "../trade-off.ts";
import { showGrowth, showSize, showTrend } from "../wording.ts";
import { sectionTint, tinted } from "./colors.ts";
import { el, trendClass } from "./dom.ts";

const LISTED_FILES = 20;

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
  const variants = variantsOf(target);
  const [plain] = variants;
  if (!plain || !target.compression) return undefined;
  const row = ({ kind, bytes, zippedBytes, dataBytes, startupMs, isBuilt }: Variant): HTMLElement[] => [
    el("span", {}, kind),
    el(
      "div",
      { class: "stack" },
      segment(bytes - dataBytes, "runtime"),
      segment(dataBytes, "data"),
      segment(plain.bytes - bytes),
    ),
    ...[bytes, zippedBytes].map((figure) => el("b", {}, `${isBuilt ? "" : "≈ "}${showSize(figure)}`)),
    el("b", {}, startupMs === undefined ? "" : `+${startupMs} ms`),
  ];
  const titles = ["", "", "on disk", "zipped", "start-up"].map((title) => el("b", { class: "note" }, title));
  const bars = el("div", { class: "trade" }, ...titles, ...variants.flatMap(row));
  return card(
    "Compression",
    bars,
    el(
      "p",
      { class: "note" },
      `Start-up times are a server's, and a phone takes longer. ${memoryCost(target.compression)}`,
    ),
  );
}

/** The card that ends the page. */
export function advice(target: PageTarget): HTMLElement | undefined {
  const items = adviceFor(target, LISTED_FILES).map((item) =>
    el(
      "li",
      {},
      el("strong", {}, item.subject),
      `: ${explainAdvice(item, target)}`,
      item.files && el("ul", {}, ...item.files.map((file) => el("li", { class: "note" }, file))),
    ),
  );
  return items.length > 0 ? card(ADVICE_TITLE, el("ul", { class: "advice" }, ...items)) : undefined;
}

/** One piece of a stacked bar, in a section's colour or in none. */
function segment(bytes: number, section?: string): HTMLElement {
  const element = section ? tinted(el("i", { class: "swatch" }), sectionTint(section)) : el("i");
  element.style.flexGrow = String(bytes);
  return element;
}
