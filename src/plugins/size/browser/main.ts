import "./page.css";
import "./treemap.css";
import "./table.css";
import type { PageData, PageTarget } from "../page-data.ts";
import { printable } from "../wording.ts";
import { el, select } from "./dom.ts";
import { Explorer } from "./explorer.ts";
import { summary } from "./summary.ts";

const { name, targets }: PageData = JSON.parse(document.getElementById("report")?.textContent ?? "");
const main = el("main");

function show(index: number): Explorer {
  const target = targets[index] as PageTarget;
  const explorer = new Explorer(target);
  main.replaceChildren(summary(target), explorer.element);
  explorer.show();
  return explorer;
}

const names = targets.map(({ target }) => printable(target));
const chooser =
  names.length === 1
    ? el("span", { class: "target" }, names[0])
    : select("Target", names, (index) => {
        explorer = show(index);
      });
document.title = `Size of ${printable(name)}`;
document.body.append(
  el("header", {}, el("h1", {}, printable(name)), chooser, el("span", { class: "maker" }, "dart-build size")),
  main,
);
let explorer = show(0);
document.addEventListener("keydown", (event) => explorer.handleKey(event));
