import type { Library } from "../model/library.ts";
import type { Program } from "../model/program.ts";
import { print } from "../print/printer.ts";
import type { Declaration, Member } from "../schema/nodes.ts";
import { describe, type Fault } from "./faults.ts";
import { ruleFaults } from "./rules.ts";
import { Typing } from "./typing.ts";

const isMember = (node: Declaration | undefined): node is Member =>
  node?.kind === "Field" || node?.kind === "Constructor" || node?.kind === "Procedure";

/** Code keeps its place in the source when a transform moves it to another member. */
const placed = ({ message, location }: Fault): string =>
  `${location?.file}:${location?.line}:${location?.column} ${message}`;

/** The program as the front end wrote it. What the rules find there is never a transform's fault, however it looks. */
export class Baseline {
  readonly #typing: Typing;
  readonly #findings = new Map<Declaration, ReadonlySet<string>>();

  constructor(readonly unedited: Program) {
    this.#typing = new Typing(unedited.builder.types);
  }

  /** The faults that it does not have too. */
  without(faults: readonly Fault[]): Fault[] {
    const unchanged = new Map<Member, boolean>();
    return faults.filter((fault) => {
      if (!fault.isInferred) return true;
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

  #in(root: Parameters<typeof ruleFaults>[0]): ReadonlySet<string> {
    let found = this.#findings.get(root);
    if (!found) {
      found = new Set(ruleFaults(root, this.#typing).flatMap((fault) => [placed(fault), describe(fault)]));
      this.#findings.set(root, found);
    }
    return found;
  }
}
