import { staticType } from "../builders/static-type.ts";
import type { Class } from "../model/class.ts";
import type { Library } from "../model/library.ts";
import type { Reference } from "../model/reference.ts";
import { printType } from "../print/printer.ts";
import type { DartType, Declaration, Expression } from "../schema/nodes.ts";
import type { Context } from "../traverse/visitor.ts";
import type { Fault } from "./faults.ts";

/** What the rules share while they go through one library. */
export class Checker {
  readonly faults: Fault[] = [];
  readonly #ancestors = new Map<Class, Set<Reference>>();

  constructor(readonly library: Library) {}

  fault(at: Context, message: string, hint: string, isInferred = false): undefined {
    const owner = (at.member ?? at.class ?? this.library).reference;
    this.faults.push({ owner, message, hint, isInferred, location: at.location });
  }

  /** The declaration, if there is one of the right kind. */
  resolve<K extends Declaration["kind"]>(
    at: Context,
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

  notConst(at: Context, { kind, isConst }: { kind: string; isConst: boolean }): void {
    if (isConst)
      this.fault(
        at,
        `The VM cannot run a const ${kind}; the front end evaluates it.`,
        "Build the value with b.constants.",
      );
  }

  /**
   * Compiled code trusts static types, so a value of the wrong class is a crash. This is no full type check:
   * it compares classes and nullability, where the kernel makes them plain.
   */
  expect(at: Context, value: Expression, expected: DartType, role: () => string): void {
    if (!("nullability" in expected) || expected.kind === "TypeParameterType") return;
    const actual = staticType(value, this.library.reference.program.builder.types);
    if (this.#mayBe(value, actual, expected)) return;
    this.fault(
      at,
      `${role()} must be ${printType(expected)}, but is ${printType(actual)}.`,
      "Pass a value of that type, or check it with b.as().",
      true,
    );
  }

  #mayBe(value: Expression, actual: DartType, expected: DartType): boolean {
    if (
      expected.kind !== "InterfaceType" &&
      expected.kind !== "FunctionType" &&
      expected.kind !== "RecordType"
    )
      return true;
    const takesNull = expected.nullability === "nullable";
    const isObject = expected.kind === "InterfaceType" && expected.class.is("dart:core", "Object");
    if (actual.kind === "NullType") return takesNull;
    // The front end knows that the sum of two ints is an int; the signature of `+` does not.
    if (value.kind === "InstanceInvocation" && value.target.owner?.is("dart:core", "num")) return true;
    if (actual.kind === "VoidType") return isObject && takesNull;
    // Only a variable of the user's is sure to carry its promoted type; the front end's temporaries do not.
    const isExact =
      value.kind === "VariableGet"
        ? value.variable.name !== "" && !value.variable.isSynthesized && !value.variable.isLowered
        : value.kind === "StaticInvocation" || value.kind === "StaticGet";
    if (actual.kind === "DynamicType") return !isExact || (isObject && takesNull);
    if (isExact && !takesNull && "nullability" in actual && actual.nullability === "nullable") return false;
    if (actual.kind !== "InterfaceType" || isObject || (value.kind === "VariableGet" && !isExact))
      return true;
    return (
      expected.kind === "InterfaceType" &&
      (actual.class === expected.class || this.#isSubtype(actual.class, expected.class))
    );
  }

  #isSubtype(sub: Reference, sup: Reference): boolean {
    const declaration = sub.declaration;
    if (declaration?.kind !== "Class") return true;
    let ancestors = this.#ancestors.get(declaration);
    if (!ancestors) {
      ancestors = new Set(declaration.ancestors.map(({ reference }) => reference));
      this.#ancestors.set(declaration, ancestors);
    }
    return ancestors.has(sup);
  }
}
