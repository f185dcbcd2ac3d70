import { initialConstant } from "../builders/constants.ts";
import { misuse, readOnlyLibrary } from "../errors.ts";
import type { Library } from "../model/library.ts";
import type { Program } from "../model/program.ts";
import type { Node } from "../schema/nodes.ts";
import { bodyRules } from "./bodies.ts";
import { Checker } from "./checker.ts";
import { declarationRules } from "./declarations.ts";
import { describe, type Fault, faultsError } from "./faults.ts";
import { breaks, type Outline, outlineOf } from "./outline.ts";
import { shapeFaults } from "./shape.ts";
import { useRules } from "./uses.ts";

/** All that the rules find wrong in a library whose nodes have the right shape. */
export function ruleFaults(library: Library): Fault[] {
  const check = new Checker(library);
  library.visit({ ...declarationRules(check), ...useRules(check), ...bodyRules(check) });
  return check.faults;
}

/** Verifies a program after each round of edits, looking at no more than those edits can have broken. */
export class EditChecker {
  readonly #outlines = new Map<Library, Outline>();
  #hasChecked = false;

  /** @param unedited Reads the program again, as it was. */
  constructor(
    readonly program: Program,
    readonly unedited: () => Program,
  ) {}

  /** Returns the libraries that were edited. */
  check(libraries: readonly Library[]): Library[] {
    const { program } = this;
    const touched = libraries.filter((library) => library.role !== "earlier" && library.slot.hasNewEdits());
    const platform = touched.find((library) => !library.isEditable);
    if (platform) throw readOnlyLibrary(platform.uri);
    // Recompiled code meets declarations that earlier edits changed, even if nothing edits it now.
    const meetsEarlierEdits = program.isIncremental && !this.#hasChecked;
    if (touched.length === 0 && !meetsEarlierEdits) return [];
    if (!program.findLibrary("dart:core")) {
      throw misuse(
        "Edits cannot be verified without the platform.",
        "Pass the SDK's vm_platform.dill as readProgram(bytes, { platform }).",
      );
    }

    program.index.clear();
    throwAny(touched.flatMap(shapeFaults));
    const isReshaped = touched.filter((library) => this.#updateOutline(library)).length > 0;
    const affected = isReshaped || meetsEarlierEdits ? program.libraries() : touched;
    const completed = isReshaped || program.isIncremental ? affected.filter(completeConstants) : [];
    throwAny(this.#withoutInherited(affected.flatMap(ruleFaults)));

    const edited = [...new Set([...touched, ...completed])];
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

  /** What the front end itself wrote is never a transform's fault, however it looks. */
  #withoutInherited(faults: Fault[]): Fault[] {
    const doubted = new Set(
      faults.filter(({ isInferred }) => isInferred).map(({ owner }) => owner.libraryUri),
    );
    if (doubted.size === 0) return faults;
    const original = this.unedited()
      .libraries()
      .filter(({ uri }) => doubted.has(uri));
    const inherited = new Set(original.flatMap(ruleFaults).map(describe));
    return faults.filter((fault) => !fault.isInferred || !inherited.has(describe(fault)));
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
