type Attributes = Readonly<Record<string, string>>;

/** Makes an element. Strings become text nodes: nothing on this page is ever parsed as HTML. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: readonly (Node | string | false | undefined)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export function button(attributes: Attributes, label: string, onClick: () => void): HTMLButtonElement {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onClick);
  return element;
}

export function select(
  label: string,
  options: readonly string[],
  onChange: (index: number) => void,
): HTMLSelectElement {
  const element = el("select", { "aria-label": label }, ...options.map((option) => el("option", {}, option)));
  element.addEventListener("change", () => onChange(element.selectedIndex));
  return element;
}

export function checkbox(
  label: string,
  checked: boolean,
  onChange: (checked: boolean) => void,
): HTMLLabelElement {
  const input = el("input", { type: "checkbox" });
  input.checked = checked;
  input.addEventListener("change", () => onChange(input.checked));
  return el("label", {}, input, label);
}

/** The class that colours a change. */
export function trendClass(growth: number): string {
  return growth > 0 ? "grew" : growth < 0 ? "shrank" : "same";
}
