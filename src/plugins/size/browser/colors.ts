import { growthOf, type Item, pathTo } from "./items.ts";

/** The style sheet chooses the lightness, by depth and by theme. */
export type Tint = readonly [hue: number, chroma: number];

const PACKAGE_HUES = [255, 160, 305, 45, 200, 350, 125, 280];
const SDK: Tint = [245, 0.025];
const NEUTRAL: Tint = [260, 0.004];
const [GREW, SHRANK] = [25, 155];

const SECTION_TINTS = new Map<string, Tint>([
  ["instructions", [255, 0.14]],
  ["data", [160, 0.12]],
  ["assets", [85, 0.13]],
  ["debug", [305, 0.1]],
  ["symbols", [350, 0.1]],
  ["signature", [45, 0.12]],
  ["runtime", SDK],
]);

export function sectionTint(name: string): Tint {
  return SECTION_TINTS.get(name) ?? NEUTRAL;
}

/** Each of the user's packages has a colour, and what the user cannot change stays grey. */
export function packageTint(item: Item): Tint {
  const [root, top = item] = pathTo(item);
  if (top.name.startsWith("dart:")) return SDK;
  if (top.kind !== "package") {
    const [hue, chroma] = sectionTint(top.name);
    return [hue, chroma * 0.6];
  }
  const rank = root?.children?.filter(({ name }) => name.startsWith("package:")).indexOf(top) ?? 0;
  return [PACKAGE_HUES[rank % PACKAGE_HUES.length] as number, 0.085];
}

/** The more of it has changed, the stronger. */
export function changeTint(item: Item): Tint {
  const growth = growthOf(item);
  if (growth === 0) return NEUTRAL;
  return [growth > 0 ? GREW : SHRANK, 0.015 + 0.095 * Math.sqrt(Math.min(1, Math.abs(growth) / item.bytes))];
}

export function tinted<T extends HTMLElement>(element: T, [hue, chroma]: Tint): T {
  element.style.setProperty("--hue", String(hue));
  element.style.setProperty("--chroma", String(chroma));
  return element;
}
