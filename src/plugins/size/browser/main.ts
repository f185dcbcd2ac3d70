import "./page.css";
import "./treemap.css";
import "./table.css";
import type { PageData, PageTarget } from "../page-data.ts";
import { printable } from "../wording.ts";
import { readAddress, writeAddress } from "./address.ts";
import { el, select } from "./dom.ts";
import { Explorer } from "./explorer.ts";
import { advice, summary } from "./summary.ts";

const { name, targets }: PageData = JSON.parse(document.getElementById("report")?.textContent ?? "");
const main = el("main");

const names = targets.map(({ target }) => printable(target));
const chooser = select("Target", names, (index) => {
  writeAddress({ target: targets[index]?.target, everything: false, path: [] }, "push");
  show();
});
let shown: { readonly target: PageTarget; readonly explorer: Explorer } | undefined;

function show(): void {
  const address = readAddress();
  const target = targets.find((each) => each.target === address.target) ?? (targets[0] as PageTarget);
  if (shown?.target !== target) {
    shown = { target, explorer: new Explorer(target) };
    chooser.selectedIndex = targets.indexOf(target);
    main.replaceChildren(summary(target), shown.explorer.element, advice(target) ?? "");
  }
  shown.explorer.go(address);
}

document.title = `Size of ${printable(name)}`;
document.body.append(
  el(
    "header",
    {},
    el("h1", {}, printable(name)),
    names.length === 1 ? el("span", { class: "target" }, names[0]) : chooser,
    el("span", { class: "maker" }, "dart-build size"),
  ),
  main,
);
show();
window.addEventListener("popstate", show);
document.addEventListener("keydown", (event) => shown?.explorer.handleKey(event));
