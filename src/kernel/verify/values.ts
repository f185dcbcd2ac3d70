/** Rules for types, for constants, and for the places that need one. */
import { constantOf } from "../model/annotations.ts";
import type { Class } from "../model/class.ts";
import { substitute } from "../model/type-algebra.ts";
import { printType } from "../print/printer.ts";
import type { Constant, DartType, Expression, Node } from "../schema/nodes.ts";
import { nullable } from "../traverse/clone.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectTypeArguments } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { plural } from "./faults.ts";
import { resolveMember } from "./targets.ts";

type Named = readonly { readonly name: string }[];

const namesOf = (named: Named): string => named.map(({ name }) => name).join();

/** The types of a record's fields, if its type has just these. */
export function recordFields(
  check: Checker,
  at: Context,
  {
    recordType: type,
    positional,
    named,
  }: { recordType: DartType; positional: readonly unknown[]; named: Named },
): DartType[] {
  if (type.kind !== "RecordType") return [];
  if (type.positional.length === positional.length && namesOf(type.named) === namesOf(named))
    return [...type.positional, ...type.named.map(({ type }) => type)];
  const hint = "Give it the fields of its type, with the named ones in the same order.";
  check.fault(at, `A record does not have the fields of its type, ${printType(type)}.`, hint);
  return [];
}

/** A switch on an enum indexes a table by the value, without a check. */
function isElement({ fields }: Node<"InstanceConstant">, owner: Class): boolean {
  const { backend } = owner.reference.program;
  const index = fields.find(({ field }) => field.name === "index" && field.libraryUri === "dart:core")?.value;
  const count = owner.fields.filter(({ isEnumElement }) => isEnumElement).length;
  const isNumber =
    index?.kind === "IntConstant" || (backend === "dart2js" && index?.kind === "DoubleConstant");
  return isNumber && index.value >= 0 && index.value < count;
}

export function valueRules(check: Checker): Inspector {
  const { typing } = check;

  function needsConstant(at: Context, value: Expression | null, what: string): void {
    if (!constantOf(value))
      check.fault(at, `${what} is not a constant.`, "Leave it as it is, or make it with b.constant().");
  }

  /** Each use of a const has its own copy of the value, so the variable can be a final one. */
  function constVariable(node: Node<"Field" | "Variable">, at: Context): void {
    if (!node.isConst || constantOf(node.initializer)) return;
    const message = `The value of the const "${node.name}" is not a constant.`;
    check.retype(at, message, node, { isConst: false, isFinal: true });
  }

  function annotated({ annotations }: { annotations: Expression[] }, _: unknown, at: Context): void {
    for (const annotation of annotations) needsConstant(at, annotation, "An annotation");
  }

  function holds(at: Context, value: Constant, expected: DartType | undefined, role: string): void {
    const actual = typing.ofConstant(value);
    if (!expected || typing.isSubtype(actual, expected)) return;
    const message = `${role} must be ${printType(expected)}, but is ${printType(actual)}.`;
    check.fault(at, message, "Pass a constant of that type.");
  }

  function elements(node: Node<"ListConstant" | "SetConstant">, _: unknown, at: Context): void {
    for (const element of node.elements) holds(at, element, node.elementType, "An element of a constant");
  }

  /** The VM does not look for duplicate keys, so its table would hold both. */
  function distinct(at: Context, keys: readonly Constant[]): void {
    const values = keys.map((key) =>
      key.kind === "StringConstant" || key.kind === "IntConstant" ? key.value : key,
    );
    if (new Set(values).size < keys.length)
      check.fault(at, "A constant map or set has a key twice.", "Remove one.");
  }

  function invalid({ kind }: Node, _: unknown, at: Context): void {
    check.fault(at, `It holds an ${kind}, which stands for a compile error.`, "Use b.throw(error).");
  }

  /** The VM finds a named field or parameter by its place in the order of names. */
  function sorted({ named }: { named: Named }, _: unknown, at: Context): void {
    if (named.some(({ name }, index) => index > 0 && name <= (named[index - 1]?.name as string)))
      check.fault(at, `A type has the names ${namesOf(named)}.`, "Sort them, and use each once.");
  }

  function instance(constant: Node<"InstanceConstant">, owner: Class, at: Context): void {
    const wrong = (problem: string): undefined =>
      check.fault(
        at,
        `A constant of ${owner} ${problem}.`,
        "Give a new field a constant initializer, or make the constant with b.constants.instance().",
      );
    if (owner.isAbstract) wrong("is of an abstract class");
    if (owner.isEnum && !isElement(constant, owner)) wrong("has an index that no value of the enum has");
    expectTypeArguments(check, at, () => `A constant of ${owner}`, owner.typeParameters, constant.types);
    const type = typing.ofConstant(constant);
    const unset = new Map(owner.instanceFields.map((field) => [field.reference, field]));
    for (const { field, value } of constant.fields) {
      const declaration = unset.get(field);
      if (declaration)
        holds(at, value, typing.seenFrom(type, declaration, declaration.type), `The value for ${field}`);
      else wrong(`has a value too many, for ${field}`);
      unset.delete(field);
    }
    for (const field of unset.values()) wrong(`has no value for "${field.name}"`);
  }

  return {
    Library: annotated,
    LibraryDependency: annotated,
    LibraryPart: annotated,
    Typedef: annotated,
    Class: annotated,
    Extension: annotated,
    ExtensionTypeDeclaration: annotated,
    TypeParameter: annotated,
    Member: annotated,
    Field(node, _, at) {
      if (node.isEnumElement) needsConstant(at, node.initializer, "The value of an enum");
      else constVariable(node, at);
    },
    Variable(node, b, at) {
      annotated(node, b, at);
      constVariable(node, at);
    },
    CaseValue: ({ value }, _, at) => needsConstant(at, value, "The value of a switch case"),

    InterfaceType(type, _, at) {
      const count = check.resolve(at, type.class, "Class")?.typeParameters.length ?? type.types.length;
      if (count !== type.types.length)
        check.fault(
          at,
          `The type ${type.class} has ${plural(type.types.length, "type argument")}, not ${count}.`,
          "Use b.types.of().",
        );
    },
    ExtensionType(type, _, at) {
      const declaration = check.resolve(at, type.declaration, "ExtensionTypeDeclaration");
      if (!declaration) return;
      // The VM reads the erasure that is stored, and the AOT compiler works it out again.
      const { representationType, typeParameters } = declaration;
      const erasure = substitute(representationType, typeParameters, type.types);
      const isErasure = typing.isSame(type, type.nullability === "nullable" ? nullable(erasure) : erasure);
      if (!isErasure || type.types.length !== typeParameters.length)
        check.fault(
          at,
          `The type ${printType(type)} does not match its declaration.`,
          "Copy the type from a use of it.",
        );
    },
    InvalidType: invalid,
    InvalidExpression: invalid,
    InvalidInitializer: invalid,
    NeverType({ nullability }, _, at) {
      if (nullability === "undetermined")
        check.fault(at, "A Never has no nullability.", "Use b.types.never.");
    },
    RecordType: sorted,
    FunctionType(type, b, at) {
      sorted(type, b, at);
      if (type.requiredCount > type.positional.length)
        check.fault(at, "A function type requires more parameters than it has.", "Use b.types.function().");
    },
    TypeParameterType({ parameter }, _, at) {
      const { member } = at;
      if (
        member &&
        member.kind !== "Constructor" &&
        member.isStatic &&
        at.class?.typeParameters.includes(parameter)
      ) {
        check.fault(
          at,
          `It uses its class's type parameter ${parameter.name}, but is static.`,
          "A factory has type parameters of its own.",
        );
      }
    },

    ListConstant: elements,
    SetConstant(node, b, at) {
      elements(node, b, at);
      distinct(at, node.elements);
    },
    MapConstant({ entries, keyType, valueType }, _, at) {
      distinct(
        at,
        entries.map(({ key }) => key),
      );
      for (const { key, value } of entries) {
        holds(at, key, keyType, "A key of a constant");
        holds(at, value, valueType, "A value of a constant");
      }
    },
    RecordConstant(node, _, at) {
      const types = recordFields(check, at, node);
      const values = [...node.positional, ...node.named.map(({ value }) => value)];
      for (const [index, value] of values.entries()) holds(at, value, types[index], "A field of a record");
    },
    InstanceConstant(constant, _, at) {
      const owner = check.resolve(at, constant.class, "Class");
      if (owner) instance(constant, owner, at);
    },
    InstantiationConstant({ tearOff, types }, _, at) {
      const generic = typing.ofConstant(tearOff);
      const parameters = generic.kind === "FunctionType" ? generic.typeParameters : [];
      expectTypeArguments(check, at, () => "An instantiation", parameters, types);
    },
    StaticTearOffConstant: ({ target }, _, at) =>
      resolveMember(check, at, target, true, "@methods", "@factories"),
    ConstructorTearOffConstant({ target }, _, at) {
      const found = check.resolve(at, target, "Constructor", "Procedure");
      if (found?.kind === "Constructor" && found.enclosingClass.isAbstract)
        check.fault(at, `It tears off ${target}, whose class is abstract.`, "Construct a subclass.");
    },
  };
}
