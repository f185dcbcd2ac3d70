import type { Library } from "../model/library.ts";
import type { Program } from "../model/program.ts";
import { print } from "../print/printer.ts";
import type { Declaration, Member } from "../schema/nodes.ts";
import { describe, type Fault } from "./faults.ts";
import { type Root, Rules } from "./rules.ts";
import { shapeFaults } from "./shape.ts";

const isMember = (node: Declaration | undefined): node is Member =>
  node?.kind === "Field" || node?.kind === "Constructor" || node?.kind === "Procedure";

/** Identifies a fault by its place in the source, which code keeps when a transform moves it to another member. */
function placed(fault: Fault): string {
  const { message, location } = fault;
  return location ? `${location.file}:${location.line}:${location.column} ${message}` : describe(fault);
}

/** The program as the front end wrote it. A fault that it has too is never a transform's. */
export class Baseline {
  readonly #rules: Rules;
  readonly #findings = new Map<Declaration, ReadonlySet<string>>();

  constructor(readonly unedited: Program) {
    this.#rules = new Rules(unedited);
  }

  /** The faults that the unedited program does not have. */
  without(faults: readonly Fault[]): Fault[] {
    const unchanged = new Map<Member, boolean>();
    return faults.filter((fault) => {
      const reference = fault.owner.within(this.unedited.root);
      const original = reference.declaration;
      if (fault.isFlow) {
        if (!isMember(original)) return true;
        if (!unchanged.has(original))
          unchanged.set(original, print(original) === print(fault.owner.declaration as Member));
        return !unchanged.get(original) || !this.#in(original).has(placed(fault));
      }
      const found = isMember(original) || original?.kind === "Class" ? this.#in(original) : undefined;
      if (found?.has(placed(fault)) || (!fault.repair && found?.has(describe(fault)))) return false;
      const library = reference.library.declaration as Library | undefined;
      return !library || !this.#in(library).has(placed(fault));
    });
  }

  #in(root: Root): ReadonlySet<string> {
    let found = this.#findings.get(root);
    if (!found) {
      const faults = [...shapeFaults(root), ...this.#rules.faultsIn(root)];
      found = new Set(faults.flatMap((fault) => [placed(fault), describe(fault)]));
      this.#findings.set(root, found);
    }
    return found;
  }
}
