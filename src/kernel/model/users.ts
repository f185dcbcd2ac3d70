/** Edits the members that use some declarations, and leaves the rest of the program undecoded. */
import type { Component } from "../binary/component.ts";
import type { Constant, Member } from "../schema/nodes.ts";
import { constantOf } from "./annotations.ts";
import type { Globs } from "./glob.ts";
import type { Library } from "./library.ts";
import type { Program } from "./program.ts";
import type { Reference } from "./reference.ts";
import { scopeOf } from "./scope.ts";

/** A member whose uses are wanted. */
export interface Target {
  /** As the kernel spells it. */
  readonly name: string;
  /** Narrows down the references that have that name. */
  mayBe(reference: Reference): boolean;
}

/**
 * Like `eachMember`, but skips members that cannot call, read or tear off a target.
 *
 * This must be all that the transform does to the stored libraries, and `work` may only replace expressions, through
 * a visitor. The verifier then checks just the members that changed.
 */
export function editUsers<Note>(
  program: Program,
  globs: Globs,
  targets: readonly Target[],
  work: (member: Member) => readonly Note[],
): Note[] {
  const { journal } = program;
  const { holders, isWanted } = scopeOf(program, globs);
  const search = new UseSearch(targets);
  const edits = new Map<Library, Member[]>();
  journal.codeEdits = edits;
  const notesOf = (library: Library): Note[] => {
    const isAsStored = !library.slot.isEdited && !journal.reuse?.replays(library);
    const members = isAsStored && !search.mayBeStoredIn(library) ? [] : search.possibleUsers(library);
    return members.flatMap((member) => {
      const before = journal.places;
      const notes = isWanted(member.origin.library) ? work(member) : [];
      if (journal.places > before && !edits.get(library)?.push(member)) edits.set(library, [member]);
      return notes;
    });
  };
  return journal.each(holders, notesOf).flat();
}

/**
 * Stored code names a member or a constant by its index in a table. So bytes that hold none of the targets' indexes,
 * at any position, do not use them. Bytes that do may hold one by chance, which costs only time.
 */
class UseSearch {
  readonly #targets: readonly Target[];
  /** For each component, a flag for each number that stands for a target. */
  readonly #numbers = new Map<Component, Uint8Array>();

  constructor(targets: readonly Target[]) {
    this.#targets = targets;
  }

  mayBeStoredIn({ slot: { component, span } }: Library): boolean {
    // A format that is read on trial is trusted only after the library has been decoded.
    if (!span || component.isOnTrial) return true;
    return holdsAny(component.bytes, span.start, span.end, this.#numbersIn(component));
  }

  /** What has been decoded may have been edited, so it always counts. */
  possibleUsers({ slot, fields, procedures, extensionTypes, classes }: Library): Member[] {
    const inClasses = classes.flatMap((owner) => {
      const bytes = owner.pendingMembers?.bytes();
      return !bytes || holdsAny(bytes, 0, bytes.length, this.#numbersIn(slot.component)) ? owner.members : [];
    });
    return [
      ...fields,
      ...procedures,
      ...extensionTypes.flatMap((type) => type.procedures),
      ...inClasses,
    ].filter((member) => this.#mayUse(member));
  }

  #mayUse(member: Member): boolean {
    if (member.kind !== "Procedure" || !member.function.pendingBody) return true;
    const { component, start, end } = member.function.pendingBody;
    return (
      holdsAny(component.bytes, start, end, this.#numbersIn(component)) ||
      member.function.parameters.some(({ initializer }) => this.#tearsOff(constantOf(initializer)))
    );
  }

  #isTarget(reference: Reference): boolean {
    return this.#targets.some((target) => target.name === reference.name && target.mayBe(reference));
  }

  #tearsOff(constant: Constant | undefined): boolean {
    if (!constant) return false;
    if ("tearOff" in constant) return this.#tearsOff(constant.tearOff);
    return "target" in constant && this.#isTarget(constant.target);
  }

  #numbersIn(component: Component): Uint8Array {
    const numbers = this.#numbers.get(component) ?? this.#findNumbers(component);
    this.#numbers.set(component, numbers);
    return numbers;
  }

  #findNumbers(component: Component): Uint8Array {
    const { bytes, names, strings, constants, sections } = component;
    const [, , constantsEnd] = sections;
    const { starts } = constants;
    const numbers = new Uint8Array(Math.max(names.stored + 1, starts.length));
    const { texts } = component.stored.names;
    for (const text of this.#targets.flatMap(({ name }) => strings.find(name) ?? [])) {
      for (let index = texts.indexOf(text); index >= 0; index = texts.indexOf(text, index + 1))
        if (this.#isTarget(names.get(index))) numbers[index + 1] = 1;
    }
    if (!numbers.includes(1)) return new Uint8Array();
    // A constant holds only earlier ones, so one pass finds the instantiations of a tear-off too.
    for (const [index, start] of starts.entries()) {
      const isCandidate = holdsAny(bytes, start, starts[index + 1] ?? constantsEnd, numbers);
      if (isCandidate && this.#tearsOff(constants.get(index))) numbers[index] = 1;
    }
    return numbers;
  }
}

/** Reads a number of one, two or four bytes at every position, as `ByteReader.uint` does, and looks up its flag. */
function holdsAny(bytes: Uint8Array, start: number, end: number, flags: Uint8Array): boolean {
  if (flags.length === 0) return false;
  for (let at = start; at < end; at++) {
    let value = bytes[at] as number;
    if (value >= 0x80) {
      const isLong = value >= 0xc0;
      if (at + (isLong ? 4 : 2) > end) continue;
      value = ((value & 0x3f) << 8) | (bytes[at + 1] as number);
      if (isLong) value = (value << 16) | ((bytes[at + 2] as number) << 8) | (bytes[at + 3] as number);
    }
    if (value < flags.length && flags[value] === 1) return true;
  }
  return false;
}
