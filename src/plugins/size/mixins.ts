/**
 * The compiler copies a mixin's code into a class of its own for each place that applies it. A report counts those
 * copies for the mixin. Reports of dart-build 0.1 list them under the compiler's names, so they are restated.
 */
import { type Found, findParts } from "./ranking.ts";
import type { Part, TargetSize } from "./report.ts";
import { Tally } from "./tally.ts";

/** The made-up library in which the compiler keeps mixin applications. */
export const APPLICATIONS = "dart:mixin_deduplication";

/** No name in a source has an ampersand. Those of applications do: `_MixinApplication290&State&Ticker`. */
export function isApplication(className: string): boolean {
  return className.includes("&");
}

export function mixinName(application: string): string {
  return application.slice(application.lastIndexOf("&") + 1);
}

/** A name without what the compiler numbered, since an edit elsewhere changes those numbers. */
export function stableName(name: string): string {
  return name
    .replace(/^new [\w$]*&[\w$&]*(\.[\w$]+)?/, "(initializers)")
    .replace(/^_extension#\d+$/, "(unnamed extension)")
    .replace(/#ffiClosure\d+/, "#ffiClosure");
}

/** The target as this version would report it. `other` helps to choose between two mixins of one name. */
export function restate(size: TargetSize, other?: TargetSize): TargetSize {
  const isOld = ({ name }: Part): boolean => name === APPLICATIONS || stableName(name) !== name;
  const isOldClass = (part: Part): boolean => part.kind === "class" && isApplication(part.name);
  if (findParts(size.parts, (part) => isOld(part) || isOldClass(part)).length === 0) return size;

  const root = new Tally();
  const applications: { part: Part; home: Tally }[] = [];
  const copy = (parts: readonly Part[], into: Tally): void => {
    for (const part of parts) {
      if (isOldClass(part)) applications.push({ part, home: into });
      else if (into.name === APPLICATIONS)
        root.child("group", "(shared)").child("data", "other").bytes += part.bytes;
      else if (part.children) copy(part.children, into.child(part.kind, stableName(part.name)));
      else into.child(part.kind, stableName(part.name)).bytes += part.bytes;
    }
  };
  copy(size.parts, root);

  const classes = classesByName([...(other?.parts ?? []), ...size.parts]);
  for (const { part, home } of applications) {
    const name = mixinName(part.name);
    const [mixin] = (classes.get(name) ?? []).toSorted(
      (a, b) => distance(part, a.part) - distance(part, b.part),
    );
    const library = mixin?.above.reduce((tally, { kind, name }) => tally.child(kind, name), root) ?? home;
    copy(part.children ?? [], library.child("class", name));
  }
  return { ...size, parts: root.toParts() };
}

function classesByName(parts: readonly Part[]): Map<string, Found<Part>[]> {
  const classes = new Map<string, Found<Part>[]>();
  for (const found of findParts(parts, ({ kind }) => kind === "class")) {
    const namesakes = classes.get(found.part.name);
    if (namesakes) namesakes.push(found);
    else classes.set(found.part.name, [found]);
  }
  return classes;
}

/** How far the members of an application are from those of a class. One that the class lacks counts most. */
function distance(application: Part, candidate: Part): number {
  const sizes = new Map(candidate.children?.map(({ name, bytes }) => [name, bytes]));
  return (application.children ?? []).reduce((sum, { kind, name, bytes }) => {
    const there = sizes.get(stableName(name)) ?? 0;
    return kind === "member" ? sum + Math.abs(there - bytes) / Math.max(there, bytes, 1) : sum;
  }, 0);
}
