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

/** A top-level variable, or a field of a class. */
export class Field extends FieldBase {
  get enclosingClass(): Class | undefined {
    return enclosingClass(this.reference);
  }
}

/** A generative constructor. A factory is a `Procedure`. */
export class Constructor extends ConstructorBase {
  get enclosingClass(): Class {
    return enclosingClass(this.reference) as Class;
  }
}

/** A function, method, getter, setter, operator or factory. */
export class Procedure extends ProcedureBase {
  get enclosingClass(): Class | undefined {
    return enclosingClass(this.reference);
  }
}
