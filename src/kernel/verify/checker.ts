import type { Library } from "../model/library.ts";
import type { Reference } from "../model/reference.ts";
import type { DartType, Declaration, Expression } from "../schema/nodes.ts";
import type { Context } from "../traverse/visitor.ts";
import { cannotTake, type Fault } from "./faults.ts";
import type { Typing } from "./typing.ts";

/** Where a fault is. */
export type Site = Pick<Context, "class" | "member" | "location">;

/** What the rules share. */
export class Checker {
  /** The library that is being checked, and the faults found in it so far. */
  library!: Library;
  faults: Fault[] = [];

  constructor(readonly typing: Typing) {}

  fault(at: Site, message: string, hint: string): undefined {
    this.#add(at, { message, hint });
  }

  /** Notes something that may be right but is not proven, with the means to make it safe. */
  repairable(
    at: Site,
    message: string,
    repair: () => unknown,
    traits?: Pick<Fault, "isFlow" | "changesType">,
  ): undefined {
    this.#add(at, {
      message,
      hint: "Give the nodes their exact types.",
      repair,
      ...traits,
    });
  }

  /** A fault that is repaired by giving a node other types. */
  retype<N extends object>(at: Site, message: string, node: N, types: Partial<N>): undefined {
    this.repairable(at, message, () => Object.assign(node, types), { changesType: true });
  }

  #add(at: Site, fault: Omit<Fault, "owner" | "location">): void {
    const owner = (at.member ?? at.class ?? this.library).reference;
    this.faults.push({ ...fault, owner, location: at.location });
  }

  typeOf(at: Site, value: Expression): DartType {
    return this.typing.of(value, at.class);
  }

  /** The declaration, if there is one of the right kind. */
  resolve<K extends Declaration["kind"]>(
    at: Site,
    reference: Reference,
    ...kinds: K[]
  ): Extract<Declaration, { kind: K }> | undefined {
    const found = reference.declaration;
    if (found && kinds.includes(found.kind as K)) return found as Extract<Declaration, { kind: K }>;
    if (found)
      return this.fault(
        at,
        `It uses ${reference} as a ${kinds.join(" or ")}, but that is a ${found.kind}.`,
        "Let the builder choose the node.",
      );
    return this.fault(
      at,
      `It uses ${reference}, which does not exist.`,
      "If a transform removes a declaration, it must remove the uses too.",
    );
  }

  notConst(at: Site, { kind, isConst }: { kind: string; isConst: boolean }): void {
    if (isConst)
      this.fault(
        at,
        `${cannotTake(this.typing.backend)} a const ${kind}; the front end evaluates it.`,
        "Build the value with b.constants.",
      );
  }
}
