import { create } from "../builders/create.ts";
import {
  addConstructor,
  addField,
  addProcedure,
  type ConstructorSpec,
  type FieldSpec,
  type ProcedureSpec,
} from "../builders/declarations.ts";
import type { InterfaceType, Member } from "../schema/nodes.ts";
import { type DeclaredBase, declared } from "./declared.ts";
import { classBehind } from "./lookup.ts";
import type { Constructor, Field, Procedure } from "./members.ts";
import type { Reference } from "./reference.ts";

const ClassBase: DeclaredBase<"Class"> = declared("Class");

/** @internal */
export type ClassMembers = Pick<Class, "fields" | "constructors" | "procedures">;

/** @internal */
export interface PendingMembers {
  /** As they are stored, up to the end of the class. */
  bytes(): Uint8Array;
  decode(): ClassMembers;
}

const classOf = (type: InterfaceType | null | undefined): Class | undefined => {
  const declaration = type?.class.declaration;
  return declaration?.kind === "Class" ? declaration : undefined;
};

/** Whether `name` is how Dart spells the member. A field answers for its setter too. */
export function answersTo(member: Member, name: string): boolean {
  const own = member.reference.memberName;
  return own === name || (member.kind === "Field" && member.setter !== null && `${own}=` === name);
}

/** A class, enum or mixin, or the class that the front end makes for each `with`. */
export class Class extends ClassBase {
  #members: ClassMembers | undefined;
  #pending: PendingMembers | undefined;

  static {
    for (const name of ["fields", "constructors", "procedures"] as const) {
      Object.defineProperty(Class.prototype, name, {
        get(this: Class): unknown {
          return this.#decoded()[name];
        },
        set(this: Class, value: never): void {
          this.#decoded()[name] = value;
        },
      });
    }
  }

  get members(): Member[] {
    return [...this.fields, ...this.constructors, ...this.procedures];
  }

  get superclass(): Class | undefined {
    return classOf(this.supertype);
  }

  /** The mixin whose members this class holds copies of, if it is the application of one. */
  get mixin(): Class | undefined {
    return classOf(this.isEliminatedMixin ? this.interfaces.at(-1) : this.mixedInType);
  }

  /** The type of `this`. */
  get thisType(): InterfaceType {
    const types = this.typeParameters.map((parameter) =>
      this.reference.program.builder.types.parameter(parameter),
    );
    return create("InterfaceType", { nullability: "nonNullable", class: this.reference, types });
  }

  /** Itself, then each superclass up to `Object`. */
  get superclasses(): Class[] {
    const chain = new Set<Class>();
    for (let next: Class | undefined = this; next && !chain.has(next); next = next.superclass)
      chain.add(next);
    return [...chain];
  }

  /** Itself and its superclasses, then all that they implement. */
  get ancestors(): Class[] {
    const found = new Set(this.superclasses);
    for (const { supertype, mixedInType, interfaces } of found) {
      for (const ancestor of [supertype, mixedInType, ...interfaces].map(classOf))
        if (ancestor) found.add(ancestor);
    }
    return [...found];
  }

  /** The fields of an instance, inherited ones included. */
  get instanceFields(): Field[] {
    return this.superclasses.flatMap(({ fields }) => fields.filter((field) => !field.isStatic));
  }

  /** Through `extends` alone. True of the class itself. */
  isSubclassOf(other: Class | Reference | string): boolean {
    return this.superclasses.includes(this.#named(other));
  }

  /** Through `extends`, `with` or `implements`. True of the class itself. */
  isSubtypeOf(other: Class | Reference | string): boolean {
    return this.ancestors.includes(this.#named(other));
  }

  /** A member that it declares: `add`, `length`, `length=`, `+`, or `new` for the unnamed constructor. */
  findMember(name: string): Member | undefined {
    return this.members.find((member) => name.startsWith(member.name) && answersTo(member, name));
  }

  /** An instance member that it declares or inherits. */
  findInstanceMember(name: string): Field | Procedure | undefined {
    for (const { fields, procedures } of this.ancestors) {
      const found = [...fields, ...procedures].find(
        (member) => !member.isStatic && name.startsWith(member.name) && answersTo(member, name),
      );
      if (found) return found;
    }
    return undefined;
  }

  /** Constants of the class get the field too, with the value of its initializer. */
  addField(spec: FieldSpec): Field {
    return addField(this, spec);
  }

  addProcedure<const Name extends string = never>(spec: ProcedureSpec<Name>): Procedure {
    return addProcedure(this, spec);
  }

  addConstructor<const Name extends string = never>(spec: ConstructorSpec<Name> = {}): Constructor {
    return addConstructor(this, spec);
  }

  /** @internal */
  get pendingMembers(): PendingMembers | undefined {
    return this.#pending;
  }

  /** @internal */
  deferMembers(pending: PendingMembers): void {
    this.#pending = pending;
  }

  #decoded(): ClassMembers {
    this.#members ??= this.#pending?.decode() ?? { fields: [], constructors: [], procedures: [] };
    this.#pending = undefined;
    return this.#members;
  }

  #named(other: Class | Reference | string): Class {
    if (typeof other === "string")
      return classBehind(this.reference.program.index.lookUp(other, "expected")) as Class;
    return (other.kind === "Reference" ? other.declaration : other) as Class;
  }
}
