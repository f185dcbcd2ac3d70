import type { Class } from "./class.ts";
import { type DeclaredBase, declared } from "./declared.ts";
import type { Reference } from "./reference.ts";

const FieldBase: DeclaredBase<"Field"> = declared("Field");
const ConstructorBase: DeclaredBase<"Constructor"> = declared("Constructor");
const ProcedureBase: DeclaredBase<"Procedure"> = declared("Procedure");

function enclosingClass({ owner }: Reference): Class | undefined {
  const declaration = owner?.declaration;
  return declaration?.kind === "Class" ? declaration : undefined;
}

function origin<T extends Field | Procedure>(member: T): T {
  const copied = member.enclosingClass?.mixin?.findMember(member.reference.memberName ?? "");
  return copied?.kind === member.kind && !member.isStatic ? origin(copied as T) : member;
}

/** A top-level variable, or a field of a class. */
export class Field extends FieldBase {
  /** The mixin's field that this is a copy of, or else itself. */
  get origin(): Field {
    return origin(this);
  }

  get enclosingClass(): Class | undefined {
    return enclosingClass(this.reference);
  }
}

/** A generative constructor. A factory is a `Procedure`. */
export class Constructor extends ConstructorBase {
  /** Itself: a mixin has no constructors to copy. */
  get origin(): Constructor {
    return this;
  }

  get enclosingClass(): Class {
    return enclosingClass(this.reference) as Class;
  }
}

/** A function, method, getter, setter, operator or factory. */
export class Procedure extends ProcedureBase {
  /** The mixin's procedure that this is a copy of, or else itself. */
  get origin(): Procedure {
    return origin(this);
  }

  get enclosingClass(): Class | undefined {
    return enclosingClass(this.reference);
  }
}
