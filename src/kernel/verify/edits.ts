import { initialConstant } from "../builders/constants.ts";
import { misuse, readOnlyLibrary } from "../errors.ts";
import type { Library } from "../model/library.ts";
import type { Program } from "../model/program.ts";
import type { Member, Node } from "../schema/nodes.ts";
import { Baseline } from "./baseline.ts";
import { type Fault, faultsError } from "./faults.ts";
import { breaks, type Outline, outlineOf } from "./outline.ts";
import { type Root, Rules } from "./rules.ts";
import { shapeFaults } from "./shape.ts";

/** A repair that changes a type can call for another, once for each link of a chain of calls. */
const MAX_ROUNDS = 100;

/** For each library, the members in which a transform replaced code. It changed nothing else in a stored library. */
export type CodeEdits = ReadonlyMap<Library, readonly Member[]>;

interface CheckOptions {
  /** Whether declarations may have been edited in libraries that are not given. */
  readonly othersChanged?: boolean | undefined;
  /** Without it, edits are found by encoding each decoded library, and whole libraries are checked. */
  readonly codeEdits?: CodeEdits | undefined;
}

/** Verifies a program after each round of edits, looking at no more than those edits can have broken. */
export class EditChecker {
  readonly #outlines = new Map<Library, Outline>();
  /** The libraries that have had an edit other than `CodeEdits`. */
  readonly #freelyEdited = new Set<Library>();
  /** Those whose `CodeEdits` are verified, but not yet part of the state that a later edit is compared with. */
  readonly #unaccepted = new Set<Library>();
  #baseline: Baseline | undefined;
  #hasChecked = false;

  /** @param unedited Reads the program again, as it was. */
  constructor(
    readonly program: Program,
    readonly unedited: () => Program,
  ) {}

  /** Returns the libraries that were edited. */
  check(libraries: readonly Library[], { othersChanged = false, codeEdits }: CheckOptions = {}): Library[] {
    const { program } = this;
    // An edit of the platform is never written. The first compile has said so, and a reload need not look again.
    const touched = libraries.filter((library) =>
      codeEdits && library.slot.span
        ? codeEdits.has(library)
        : (library.isEditable || !program.isIncremental) && library.slot.hasNewEdits(),
    );
    const platform = touched.find((library) => !library.isEditable);
    if (platform) throw readOnlyLibrary(platform.uri);
    // Recompiled code meets declarations that earlier edits changed, even if nothing edits it now.
    const meetsEarlierEdits = othersChanged || (program.isIncremental && !this.#hasChecked);
    if (touched.length === 0 && !meetsEarlierEdits) return [];
    if (!program.root.child("dart:core").declaration) {
      throw misuse(
        "Edits cannot be verified without the platform.",
        "Pass the SDK's vm_platform.dill as readProgram(bytes, { platform }).",
      );
    }

    const membersOf = (library: Library): readonly Member[] | undefined =>
      library.slot.span && codeEdits?.get(library);
    const whole = touched.filter((library) => !membersOf(library));
    const roots = touched.flatMap((library): readonly Root[] => membersOf(library) ?? [library]);
    if (whole.length > 0) program.index.clear();
    throwAny(this.#newFaults(roots.flatMap(shapeFaults)));
    const isReshaped = whole.filter((library) => this.#updateOutline(library)).length > 0;
    const all =
      isReshaped || meetsEarlierEdits ? libraries.filter(({ isEditable }) => isEditable) : undefined;
    const completed = (all ?? (program.isIncremental ? touched : [])).filter(completeConstants);
    const repaired = this.#settle(all ?? roots);

    const freelyEdited = new Set([...whole, ...completed, ...repaired]);
    for (const library of freelyEdited) {
      library.slot.accept();
      this.#freelyEdited.add(library);
      this.#unaccepted.delete(library);
    }
    for (const library of touched.filter((each) => !freelyEdited.has(each))) {
      library.slot.markEdited();
      this.#unaccepted.add(library);
    }
    this.#hasChecked = true;
    return [...new Set([...touched, ...freelyEdited])];
  }

  /** Call this before a transform that may edit by assignment, or it would be credited with the `CodeEdits` before it. */
  acceptCodeEdits(): void {
    for (const { slot } of this.#unaccepted) slot.accept();
    this.#unaccepted.clear();
  }

  mayHaveNewDeclarations(library: Library): boolean {
    return this.#freelyEdited.has(library);
  }

  /** Returns whether the outline changed in a way that can break other libraries. */
  #updateOutline(library: Library): boolean {
    const stored = this.#outlines.has(library) ? undefined : library.slot.decodeStored();
    const before = stored ? outlineOf(stored) : this.#outlines.get(library);
    const after = outlineOf(library);
    this.#outlines.set(library, after);
    return before !== undefined && breaks(before, after);
  }

  /** Repairs the faults that can be repaired, and throws the others. Returns the libraries that it changed. */
  #settle(roots: readonly Root[]): Library[] {
    const repaired = new Set<Library>();
    for (let round = 1, pending = roots; pending.length > 0; round++) {
      const rules = new Rules(this.program);
      const found = pending.map((root) => [root, this.#newFaults(rules.faultsIn(root))] as const);
      throwAny(found.flatMap(([, faults]) => faults.filter(({ repair }) => !repair || round > MAX_ROUNDS)));
      pending = found.flatMap(([root, faults]) => {
        if (faults.length > 0) repaired.add(root.kind === "Library" ? root : root.library);
        // A new type may settle the other faults, or change the casts that they need.
        const retypings = faults.filter(({ changesType }) => changesType);
        // A repair of the flow looks for its node in the parent, so it goes before the casts that would wrap that node.
        const checks = faults.toSorted((a, b) => Number(!a.isFlow) - Number(!b.isFlow));
        for (const { repair } of retypings.length > 0 ? retypings : checks) repair?.();
        return retypings.length > 0 ? [root] : [];
      });
    }
    return [...repaired];
  }

  #newFaults(faults: Fault[]): Fault[] {
    if (faults.length === 0) return faults;
    this.#baseline ??= new Baseline(this.unedited());
    return this.#baseline.without(faults);
  }
}

function throwAny([first, ...rest]: Fault[]): void {
  if (first) throw faultsError([first, ...rest]);
}

/** Gives constants the fields that their classes have gained. Returns whether there were any. */
function completeConstants(library: Library): boolean {
  let isChanged = false;
  const complete = (constant: Node<"InstanceConstant">): Node<"InstanceConstant"> => {
    // The platform is never edited, and a hot reload should not have to decode its classes.
    if (constant.class.libraryUri.startsWith("dart:")) return constant;
    const owner = constant.class.declaration;
    const fields = owner?.kind === "Class" ? owner.instanceFields : [];
    if (fields.length <= constant.fields.length) return constant;
    const added = fields.flatMap((field) => {
      const value = constant.fields.some((entry) => entry.field === field.reference)
        ? undefined
        : initialConstant(field);
      return value ? [{ kind: "ConstantField", field: field.reference, value } as const] : [];
    });
    isChanged = true;
    return { ...constant, fields: [...constant.fields, ...added] };
  };
  library.transform({ InstanceConstant: complete });
  return isChanged;
}
