import { printCase, printUnion } from "./print.ts";
import {
  type Case,
  type Foreign,
  isForeign,
  isReference,
  isShape,
  isVariable,
  type Shape,
  type Signature,
  type Surface,
  type Union,
} from "./surface.ts";

/** Whether users read a value, write it, or are only known to name its type. */
type Use = "read" | "written" | "named";
const OPPOSITE = { read: "written", written: "read", named: "named" } as const;

/** Of each pair, the second accepts all that the first does. */
const WIDER = [
  "Array ReadonlyArray",
  "Array Iterable",
  "ReadonlyArray Iterable",
  "Map ReadonlyMap",
  "Set ReadonlySet",
];
/** A reader can be expected to pass over a new literal or kind of object, but not over one of these. */
const UNEXPECTED = ["undefined", "null", "string", "number", "bigint", "unknown"];

/**
 * Lists what could break code that was written against `released`. Types are compared by structure.
 * `handles` names the types that users pass back but never make, which may therefore gain members.
 */
export function breakingChanges(
  released: Surface,
  current: Surface,
  handles: readonly string[] = [],
): string[] {
  const comparison = new Comparison(released, current, handles);
  for (const [entry, names] of Object.entries(released.exports)) {
    for (const [name, before] of Object.entries(names)) {
      for (const meaning of ["type", "value"] as const) {
        const [old, now] = [before[meaning], current.exports[entry]?.[name]?.[meaning]];
        if (old && now) comparison.unions(name, old, now, meaning === "value" ? "read" : "named");
        else if (old) comparison.problems.add(`${name}: ${entry} no longer exports the ${meaning}`);
      }
    }
  }
  return [...comparison.problems].sort();
}

/** A case, with the name of the definition that it is the whole of. */
interface Named {
  readonly it: Case;
  readonly name?: string;
}

class Comparison {
  readonly problems = new Set<string>();
  readonly #released: Surface;
  readonly #current: Surface;
  readonly #handles: readonly string[];
  /** The pairs of cases that were compared or are under way, so that a recursive type ends. */
  readonly #seen: Set<string>;

  constructor(released: Surface, current: Surface, handles: readonly string[], seen = new Set<string>()) {
    this.#seen = seen;
    this.#released = released;
    this.#current = current;
    this.#handles = handles;
  }

  unions(path: string, before: Union, after: Union, use: Use): void {
    const [olds, nows] = [flatten(this.#released, before), flatten(this.#current, after)];
    const [hadText, hasText] = [olds, nows].map((all) => (text: string) => all.some(({ it }) => it === text));
    for (const { it, name } of olds) {
      const match = typeof it === "string" ? undefined : closest({ it, name }, nows, use);
      if (match) this.#cases(name ?? path, it, match, this.#useOf(name, it, use));
      else if (!coveredBy(it).some((text) => hasText?.(text)) && !(it === "void" && use === "read"))
        this.problems.add(`${path}: lost the case ${name ?? printCase(it)}`);
    }
    if (use !== "read" || ["unknown", "any", "void"].some((text) => hadText?.(text))) return;
    for (const text of UNEXPECTED)
      if (hasText?.(text) && !hadText?.(text)) this.problems.add(`${path}: may now be ${text}`);
  }

  #useOf(name: string | undefined, it: Case, use: Use): Use {
    const isHandle = this.#handles.includes(name ?? "") || (isShape(it) && it.class);
    return isHandle ? "read" : use;
  }

  #cases(path: string, old: Case, now: Case, use: Use): void {
    const pair = `${idOf(old)} ${idOf(now)} ${use}`;
    if (this.#seen.has(pair)) return;
    this.#seen.add(pair);
    if (isShape(old) && isShape(now)) this.#shapes(path, old, now, use);
    else if (isForeign(old) && isForeign(now))
      for (const [index, arg] of old.args.entries()) this.unions(path, arg, now.args[index] ?? [], use);
    else if (isVariable(old) && isVariable(now) && now.bound.length > 0)
      this.unions(path, old.bound.length > 0 ? old.bound : ["unknown"], now.bound, "named");
  }

  #shapes(path: string, old: Shape, now: Shape, use: Use): void {
    this.#slots((name) => `${path}.${name}`, old.members, now.members, use);
    for (const name of use === "written" ? [] : (old.writable ?? []))
      if (name in now.members && !now.writable?.includes(name))
        this.problems.add(`${path}.${name}: is now read-only`);
    for (const kind of ["calls", "constructs"] as const)
      for (const signature of old[kind] ?? []) this.#overloads(path, signature, now[kind] ?? [], use);
  }

  /** Compares members, or parameters. */
  #slots(pathOf: (name: string) => string, old: Shape["members"], now: Shape["members"], use: Use): void {
    for (const [name, union] of Object.entries(old)) {
      if (Object.hasOwn(now, name)) this.unions(pathOf(name), union, now[name] ?? [], use);
      else this.problems.add(`${pathOf(name)}: was removed`);
    }
    if (use !== "written") return;
    for (const [name, union] of Object.entries(now)) {
      const optional =
        /^[.[]/.test(name) || flatten(this.#current, union).some(({ it }) => it === "undefined");
      if (!optional && !Object.hasOwn(old, name))
        this.problems.add(`${pathOf(name)}: is new and required (${printUnion(union)})`);
    }
  }

  /** A released signature must survive as one of today's. */
  #overloads(path: string, old: Signature, candidates: readonly Signature[], use: Use): void {
    const compare = (comparison: Comparison, now: Signature) => {
      comparison.#slots((position) => `${path}(${position})`, old.parameters, now.parameters, OPPOSITE[use]);
      comparison.unions(`${path}()`, old.returns, now.returns, use);
      return comparison.problems.size;
    };
    const trial = (now: Signature) =>
      compare(new Comparison(this.#released, this.#current, this.#handles, new Set(this.#seen)), now);
    const best = (candidates.length > 1 && candidates.find((it) => trial(it) === 0)) || candidates[0];
    if (best) compare(this, best);
    else this.problems.add(`${path}: can no longer be called`);
  }
}

const ids = new Map<Case, number>();

function idOf(it: Case): number | undefined {
  if (!ids.has(it)) ids.set(it, ids.size);
  return ids.get(it);
}

function flatten(surface: Surface, union: Union, name?: string): Named[] {
  return union.flatMap((it) =>
    isReference(it)
      ? flatten(surface, surface.definitions[it.ref] ?? [], it.ref)
      : { it, name: union.length === 1 ? name : undefined },
  );
}

/** The primitives that hold every value of `it`. */
function coveredBy(it: Case): string[] {
  if (typeof it !== "string") return ["unknown"];
  return [it, "unknown", ...(/^["`]/.test(it) ? ["string"] : []), ...(/^-?\d/.test(it) ? ["number"] : [])];
}

/** The case of today's union that a released one has become. */
function closest(old: Named, candidates: readonly Named[], use: Use): Case | undefined {
  // Most are found by name, which spares scoring each pair of two large unions.
  const namesake =
    isShape(old.it) && old.name && candidates.find(({ it, name }) => name === old.name && isShape(it));
  if (namesake) return namesake.it;
  const scored = candidates.map((now) => ({ it: now.it, score: likeness(old.it, now.it, use) }));
  return scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)[0]?.it;
}

function likeness(old: Case, now: Case, use: Use): number {
  if (isVariable(old) && isVariable(now)) return old.variable === now.variable ? 2 : 1;
  if (isForeign(old) && isForeign(now)) {
    if (old.foreign === now.foreign) return 2 + similarArguments(old, now, use);
    const pairs = { written: `${old.foreign} ${now.foreign}`, read: `${now.foreign} ${old.foreign}` };
    return Number((use === "named" ? Object.values(pairs) : [pairs[use]]).some((it) => WIDER.includes(it)));
  }
  if (!isShape(old) || !isShape(now) || old.tuple !== now.tuple || !old.calls !== !now.calls) return 0;
  const shared = Object.keys(old.members).filter((key) => Object.hasOwn(now.members, key));
  if (shared.some((key) => areOtherTags(old.members[key] ?? [], now.members[key] ?? []))) return 0;
  return 1 + shared.length;
}

function similarArguments(old: Foreign, now: Foreign, use: Use): number {
  return old.args.filter((before, index) => {
    const after = now.args[index] ?? [];
    return printUnion(before) === printUnion(after) || likeness(before[0] ?? "", after[0] ?? "", use) > 0;
  }).length;
}

/** Whether both hold only strings, and none in common: the mark of two cases of a tagged union. */
function areOtherTags(old: Union, now: Union): boolean {
  const isTag = (it: Case) => typeof it === "string" && it.startsWith('"');
  return old.length > 0 && [...old, ...now].every(isTag) && !old.some((it) => now.includes(it));
}
