import { initialConstant } from "../builders/constants.ts";
import { misuse, readOnlyLibrary } from "../errors.ts";
import type { Library } from "../model/library.ts";
import type { Program } from "../model/program.ts";
import type { Node } from "../schema/nodes.ts";
import { Baseline } from "./baseline.ts";
import { type Fault, faultsError } from "./faults.ts";
import { breaks, type Outline, outlineOf } from "./outline.ts";
import { ruleFaults } from "./rules.ts";
import { shapeFaults } from "./shape.ts";
import { Typing } from "./typing.ts";

/** A repair that changes a type can call for another, once for each link of a chain of calls. */
const MAX_ROUNDS = 100;

/** Verifies a program after each round of edits, looking at no more than those edits can have broken. */
export class EditChecker {
  readonly #outlines = new Map<Library, Outline>();
  #baseline: Baseline | undefined;
  #hasChecked = false;

  /** @param unedited Reads the program again, as it was. */
  constructor(
    readonly program: Program,
    readonly unedited: () => Program,
  ) {}

  /**
   * Returns the libraries that were edited.
   *
   * @param othersChanged Whether declarations may have been edited in libraries that are not given.
   */
  check(libraries: readonly Library[], othersChanged = false): Library[] {
    const { program } = this;
    const touched = libraries.filter((library) => library.role !== "earlier" && library.slot.hasNewEdits());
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

    program.index.clear();
    throwAny(touched.flatMap(shapeFaults));
    const isReshaped = touched.filter((library) => this.#updateOutline(library)).length > 0;
    const affected =
      isReshaped || meetsEarlierEdits ? libraries.filter(({ isEditable }) => isEditable) : touched;
    const completed =
      isReshaped || othersChanged || program.isIncremental ? affected.filter(completeConstants) : [];
    const repaired = this.#settle(affected);

    const edited = [...new Set([...touched, ...completed, ...repaired])];
    for (const library of edited) library.slot.accept();
    this.#hasChecked = true;
    return edited;
  }

  /** Returns whether other libraries may have relied on the old one. */
  #updateOutline(library: Library): boolean {
    const stored = this.#outlines.has(library) ? undefined : library.slot.decodeStored();
    const before = stored ? outlineOf(stored) : this.#outlines.get(library);
    const after = outlineOf(library);
    this.#outlines.set(library, after);
    return before !== undefined && breaks(before, after);
  }

  /** Throws the faults, and repairs what is only in doubt. Returns the libraries that it changed. */
  #settle(libraries: readonly Library[]): Library[] {
    const repaired = new Set<Library>();
    for (let round = 1, pending = libraries; pending.length > 0; round++) {
      const typing = new Typing(this.program.builder.types);
      const found = pending.map(
        (library) => [library, this.#newFaults(ruleFaults(library, typing))] as const,
      );
      throwAny(found.flatMap(([, faults]) => faults.filter(({ repair }) => !repair || round > MAX_ROUNDS)));
      pending = found.flatMap(([library, doubts]) => {
        if (doubts.length > 0) repaired.add(library);
        // A new type may settle the other doubts, or change the casts that they need.
        const retypings = doubts.filter(({ changesType }) => changesType);
        // A repair of the flow looks for its node in the parent, so it goes before the casts that would wrap that node.
        const checks = doubts.toSorted((a, b) => Number(!a.isFlow) - Number(!b.isFlow));
        for (const { repair } of retypings.length > 0 ? retypings : checks) repair?.();
        return retypings.length > 0 ? [library] : [];
      });
    }
    return [...repaired];
  }

  #newFaults(faults: Fault[]): Fault[] {
    if (!faults.some(({ isInferred }) => isInferred)) return faults;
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
