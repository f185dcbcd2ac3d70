/** Selects functions by library, class, name and annotation. */
import { suggest } from "../../system/diagnostics/suggest.ts";
import type { Member } from "../schema/nodes.ts";
import { pragmasOf } from "./annotations.ts";
import { type Globs, globMatcher, positive } from "./glob.ts";
import type { Library } from "./library.ts";
import { isLowered } from "./lowerings.ts";
import type { Constructor, Procedure } from "./members.ts";
import { libraryHint } from "./misses.ts";
import type { Program } from "./program.ts";
import { scopeOf } from "./scope.ts";

/** Selects the functions that meet all that it says. Names are globs, and one that starts with `!` excludes. */
export type FunctionMatch = {
  /** URIs such as `package:app/**`, or paths in the project such as `bin/*`. */
  library?: string | readonly string[] | undefined;
  /** A class, mixin, enum, extension or extension type. */
  class?: string | readonly string[] | undefined;
  /** As Dart spells it: `add`, `length=`, `+`, or `new` for an unnamed constructor. */
  member?: string | readonly string[] | undefined;
  /** A class or constant that the function, or what declares it, is annotated with. */
  annotation?: string | undefined;
};

export type Callable = Procedure | Constructor;

/** Returns false for a function that it cannot handle, which then counts as no match. */
// biome-ignore lint/suspicious/noConfusingVoidType: most work has nothing to return.
export type FunctionWork = (member: Callable) => false | void;

type Part = "class" | "member";
const PARTS = ["class", "member"] as const;

const nameOf = ({ origin: { reference } }: Member, part: Part): string =>
  (part === "class" ? reference.className : reference.memberName) ?? "";

export function eachFunction(program: Program, matches: readonly FunctionMatch[], work: FunctionWork): void {
  const selectors = matches.map((match, index) => new Selector(program, match, index));
  const holders = new Set(selectors.flatMap(({ holders }) => holders));
  const libraries = program.libraries().filter((library) => holders.has(library));
  const notes = program.journal.each(libraries, (library) => {
    const met = new Set<string>();
    for (const member of functionsOf(library)) {
      const selecting = selectors.filter((selector) => selector.selects(member, met));
      if (selecting.length === 0 || work(member) === false) continue;
      for (const selector of selecting) selector.credit(member, met);
    }
    return [...met];
  });
  if (program.isIncremental) return;
  const met = new Set(notes.flat());
  for (const selector of selectors) selector.reportMisses(met);
}

interface Item {
  readonly id: string;
  readonly part: Part;
  readonly glob: string;
  matches(name: string): boolean;
}

/** One match. It notes in a set which of its globs have met something, by ids that hold from build to build. */
class Selector {
  readonly holders: readonly Library[];
  readonly #isWanted: (library: Library) => boolean;
  readonly #id: string;
  readonly #tests: Record<Part, (name: string) => boolean>;
  readonly #items: readonly Item[];

  constructor(
    readonly program: Program,
    readonly match: FunctionMatch,
    index: number,
  ) {
    ({ holders: this.holders, isWanted: this.#isWanted } = scopeOf(program, match.library ?? "**"));
    this.#id = String(index);
    this.#tests = { class: nameMatcher(match.class), member: nameMatcher(match.member) };
    this.#items = PARTS.flatMap((part) =>
      [match[part] ?? []].flat().map((glob) => {
        return { id: `${index} ${part} ${glob}`, part, glob, matches: nameMatcher(positive(glob)) };
      }),
    );
  }

  /** An excluding glob counts as matched once it names any function in the libraries. */
  selects(member: Callable, met: Set<string>): boolean {
    if (!this.#isWanted(member.origin.library)) return false;
    this.#note(member, met, true);
    const { annotation } = this.match;
    return (
      PARTS.every((part) => this.#passes(member, part)) &&
      (!annotation || isAnnotated(this.program, member.origin, annotation))
    );
  }

  credit(member: Callable, met: Set<string>): void {
    this.#note(member, met.add(this.#id), false);
  }

  reportMisses(met: ReadonlySet<string>): void {
    const { program, match } = this;
    if (program.journal.isOptional) return;
    if (!met.has(this.#id)) {
      const message = `${JSON.stringify(match)} matches no function.`;
      program.unmatched({ severity: "error", message, hint: this.#whyNone() });
    }
    for (const { part, glob } of this.#items.filter(({ id }) => !met.has(id))) {
      program.unmatched({
        message: `"${glob}" in "${part}" matches no function.`,
        hint: this.#suggest(part, positive(glob)),
      });
    }
  }

  #note(member: Callable, met: Set<string>, excluding: boolean): void {
    for (const { id, part, glob, matches } of this.#items)
      if (glob.startsWith("!") === excluding && !met.has(id) && matches(nameOf(member, part))) met.add(id);
  }

  #passes(member: Callable, part: Part): boolean {
    return this.match[part] === undefined || this.#tests[part](nameOf(member, part));
  }

  /** The functions that the part has to choose from. */
  #candidates(part: Part): Callable[] {
    return this.holders
      .flatMap(functionsOf)
      .filter(({ origin }) => this.#isWanted(origin.library))
      .filter((member) => part === "class" || this.#passes(member, "class"));
  }

  #suggest(part: Part, glob: string): string {
    const names = this.#candidates(part).flatMap((member) => nameOf(member, part) || []);
    if (names.includes(glob)) return "It exists, but the rest of the match leaves it out.";
    return suggest(glob, new Set(names));
  }

  #whyNone(): string {
    const { program, match } = this;
    if (!program.libraries().some(this.#isWanted))
      return libraryHint(String(match.library), program.libraries());
    if (this.#candidates("class").length === 0)
      return "The libraries that match declare no function with a body.";
    const part = PARTS.find((part) => !this.#candidates(part).some((member) => this.#passes(member, part)));
    if (part) return `No ${part} matches. ${this.#suggest(part, String(match[part]))}`;
    if (!match.annotation) return "The transform cannot handle any of the functions that it names.";
    return program.index.find(match.annotation)
      ? `None of them is annotated with ${match.annotation}.`
      : `The program has no ${match.annotation}.`;
  }
}

/** The operators `/` and `~/` are names, but a glob would see folders in them. */
function nameMatcher(globs: Globs = "**"): (name: string) => boolean {
  const flat = (name: string): string => name.replaceAll("/", "÷");
  const matches = globMatcher([globs].flat().map(flat));
  return (name) => matches(flat(name));
}

/** The bundled transforms keep their helpers in libraries of the scheme `dart-build:`. */
function functionsOf(library: Library): Callable[] {
  if (library.uri.startsWith("dart-build:")) return [];
  return library.members.filter(
    (member): member is Callable => isWritten(member.origin) && !isLowered(member),
  );
}

/** Whether a person wrote it. What the front end adds only forwards to such a function, which is selected itself. */
function isWritten(member: Member): boolean {
  if (member.kind === "Field" || member.isSynthetic || member.isExternal) return false;
  if (member.kind === "Constructor") return true;
  return (
    member.stubKind === "regular" &&
    !member.isAbstract &&
    !member.function.redirectsTo &&
    !member.reference.memberName?.includes("#") &&
    !(member.enclosingClass?.isEnum && member.name === "_enumToString") &&
    // The AOT compiler runs such a getter itself, and fails if it has side effects.
    !pragmasOf(member).some((name) => name.startsWith("vm:platform-const"))
  );
}

function isAnnotated(program: Program, member: Callable, path: string): boolean {
  const { className } = member.reference;
  const owner = member.enclosingClass ?? (className && member.library.find(className));
  return [member, owner].some((node) => node && program.annotation(node, path));
}
