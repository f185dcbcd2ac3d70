import { sumUp } from "../../src/plugins/size/files.ts";
import { createReport, renderReport, total } from "../../src/plugins/size/report.ts";

/** Names that a file may have, and that a terminal, Markdown or a page could take for their own syntax. */
export const AWKWARD_NAMES = [
  "<img src=x onerror=document.title='ran'>.png",
  "<!--<script>.png",
  "a|b `c` @team [x](y) $& &amp;.png",
  "red\u001b[31m\nline\u202egnp.exe",
  "__proto__",
];

/** A part of a made-up report: a size, or the parts inside. */
export function part(kind, name: string, inside) {
  if (typeof inside === "number") return { kind, name, bytes: inside };
  return { kind, name, bytes: total(inside), children: inside.toSorted((a, b) => b.bytes - a.bytes) };
}

/** A target whose snapshot has these parts, with these assets beside it. */
export function madeUpTarget(parts, assets: Record<string, number> = {}, target = "android-arm64") {
  const data = Math.floor(total(parts) / 4);
  const sections = [
    { name: "instructions", bytes: total(parts) - data },
    { name: "data", bytes: data },
  ];
  const compression = {
    applied: false,
    inflatedBytes: data,
    deflatedBytes: data >> 1,
    unevictableBytes: data,
  };
  const files = Object.entries(assets).map(([name, bytes]) => ({ path: `flutter_assets/${name}`, bytes }));
  return sumUp(
    { target, zippedBytes: total(parts) >> 1 },
    { sections, parts, compression, profiled: true },
    files,
  );
}

export const savedReport = (...targets) => renderReport(createReport("shop", targets));

/** Packages of 25 libraries, of 8 classes, of 25 methods: 5,000 symbols each. */
export function manySymbols(count: number, seed = 0) {
  const times = (length: number, make) => Array.from({ length }, (_, index) => make(index));
  let id = 0;
  const method = () => part("member", `method${id++}`, 20 + (((id + seed * (id % 7)) * 7919) % 1000));
  const library = (name: string) =>
    part(
      "library",
      name,
      times(8, () => part("class", `Class${id}`, times(25, method))),
    );
  return times(count / 5000, (index) =>
    part(
      "package",
      `package:p${index}`,
      times(25, (file) => library(`package:p${index}/src/file${file}.dart`)),
    ),
  );
}
