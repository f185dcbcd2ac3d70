import { misuse, readOnlyLibrary } from "../errors.ts";
import type { Class } from "../model/class.ts";
import type { Library } from "../model/library.ts";
import type { Constructor, Field, Procedure } from "../model/members.ts";
import type { MemberGroup, Reference } from "../model/reference.ts";
import type {
  DartType,
  Declaration,
  Expression,
  Initializer,
  InterfaceType,
  Shape,
} from "../schema/nodes.ts";
import type { Body, Builder } from "./builder.ts";
import type { ArgumentsLike } from "./calls.ts";
import type { ConstantLike } from "./constants.ts";
import { create } from "./create.ts";
import {
  buildFunction,
  type FunctionSpec,
  type ParameterSpecs,
  type Scoped,
  signature,
} from "./functions.ts";
import type { Value } from "./values.ts";

/** What every new class, field and procedure has. */
interface DeclarationSpec {
  /** The declaration's name. */
  readonly name: string;
  /** Its annotations, as constants. */
  readonly annotations?: readonly ConstantLike[];
}

/** What every new field and procedure has. */
interface MemberSpec extends DeclarationSpec {
  /** Whether the member is static. A member of a library always is. */
  readonly isStatic?: boolean;
  /** The library that a name starting with `_` is private to. The default is the one that declares it. */
  readonly privateTo?: Library;
}

/** The argument of `addField`, on a library or a class. */
export interface FieldSpec extends MemberSpec {
  /** The field's type. */
  readonly type: DartType;
  /** Its initial value. */
  readonly initializer?: Value;
  /** Whether it is `final`. */
  readonly isFinal?: boolean;
  /** Whether it is `late`. */
  readonly isLate?: boolean;
}

/** The argument of `addProcedure`, on a library or a class. */
export interface ProcedureSpec<Name extends string> extends MemberSpec, FunctionSpec<Name> {
  /** The kind of procedure. The default is `method`, which is also the kind of a top-level function. */
  readonly procedureKind?: "method" | "getter" | "setter" | "operator";
}

/** The argument of `addConstructor`, on a class. */
export interface ConstructorSpec<Name extends string> extends ParameterSpecs<Name> {
  /** The name after the dot. Leave it out for the unnamed constructor. */
  readonly name?: string;
  /** Gives the initial values of fields, by name. */
  readonly fields?: Scoped<Name, Readonly<Record<string, Value>>>;
  /** Gives the arguments for the unnamed constructor of the superclass. */
  readonly super?: Scoped<Name, ArgumentsLike>;
  /** Gives the statements that run after the initializers. */
  readonly body?: Scoped<Name, Body>;
}

/** The argument of `addClass`, on a library. */
export interface ClassSpec extends DeclarationSpec {
  /** The superclass. The default is `Object`. */
  readonly extends?: InterfaceType;
  /** The interfaces that the class implements. */
  readonly implements?: readonly InterfaceType[];
  /** Whether the class is abstract. */
  readonly isAbstract?: boolean;
}

type Owner = Library | Class;

export function emptyLibrary(reference: Reference): Shape<"Library"> {
  return create("Library", {
    reference,
    fileUri: reference.name,
    languageMajor: 3,
    isAlwaysImportable: true,
  });
}

function builderIn(owner: Owner): Builder {
  const library = owner.kind === "Class" ? owner.library : owner;
  if (!library.acceptsEdits()) throw readOnlyLibrary(library.uri);
  return owner.reference.program.builder.at(owner);
}

function unused(reference: Reference): Reference {
  if (reference.declaration)
    throw misuse(`${reference} is already declared.`, "Choose another name, or edit that declaration.");
  return reference;
}

interface Common {
  name: string;
  nameLibrary: Reference | null;
  fileUri: string;
  offset: number;
  startOffset: number;
  endOffset: number;
  annotations: Expression[];
}

/** The properties that all declarations share, and the means to name one. */
function common(owner: Owner, b: Builder, spec: MemberSpec): [Common, (group: MemberGroup) => Reference] {
  const { name } = spec;
  const { offset } = b;
  const nameLibrary = name.startsWith("_") ? (spec.privateTo ?? owner).reference.library : null;
  const annotations = (spec.annotations ?? []).map((value) => b.constant(value));
  return [
    {
      name,
      nameLibrary,
      fileUri: owner.fileUri,
      offset,
      startOffset: offset,
      endOffset: offset,
      annotations,
    },
    (group) => unused(owner.reference.member(group, name, nameLibrary)),
  ];
}

function register<T extends Declaration>(list: T[], declaration: T): T {
  list.push(declaration);
  declaration.reference.program.index.add(declaration);
  return declaration;
}

export function addField(owner: Owner, spec: FieldSpec): Field {
  const b = builderIn(owner);
  const [shared, named] = common(owner, b, spec);
  const { type, isFinal = false, isLate = false } = spec;
  const initializer = spec.initializer === undefined ? null : b.value(spec.initializer);
  const field = create("Field", {
    ...shared,
    reference: named("@fields"),
    getter: named("@getters"),
    setter: !isFinal || (isLate && !initializer) ? named("@setters") : null,
    isStatic: owner.kind === "Library" || spec.isStatic === true,
    isFinal,
    isLate,
    type,
    initializer,
  });
  return register(owner.fields, field);
}

const GROUPS = { method: "@methods", operator: "@methods", getter: "@getters", setter: "@setters" } as const;

export function addProcedure<Name extends string>(owner: Owner, spec: ProcedureSpec<Name>): Procedure {
  const b = builderIn(owner);
  const [shared, named] = common(owner, b, spec);
  const { procedureKind = "method" } = spec;
  const procedure = create("Procedure", {
    ...shared,
    reference: named(GROUPS[procedureKind]),
    procedureKind,
    isStatic: owner.kind === "Library" || spec.isStatic === true,
    function: buildFunction(b, spec),
  });
  return register(owner.procedures, procedure);
}

export function addConstructor<Name extends string>(owner: Class, spec: ConstructorSpec<Name>): Constructor {
  const b = builderIn(owner);
  const [shared, named] = common(owner, b, { name: spec.name ?? "" });
  const [node, parameters] = signature(b, spec);
  node.returnType = owner.thisType;
  node.body = b.block(spec.body?.(parameters, b) ?? []);
  const initializers: Initializer[] = Object.entries(spec.fields?.(parameters, b) ?? {}).map(
    ([name, value]) =>
      b.node("FieldInitializer", {
        field: b.program.field(`${owner}.${name}`).reference,
        value: b.value(value),
      }),
  );
  const target = b.program.member(`${owner.superclass}.new`).reference;
  initializers.push(
    b.node("SuperInitializer", { target, arguments: b.arguments(spec.super?.(parameters, b)) }),
  );
  return register(
    owner.constructors,
    create("Constructor", { ...shared, reference: named("@constructors"), function: node, initializers }),
  );
}

export function addClass(library: Library, spec: ClassSpec): Class {
  const b = builderIn(library);
  const declaration = create("Class", {
    ...common(library, b, spec)[0],
    reference: unused(library.reference.child(spec.name)),
    supertype: spec.extends ?? b.types.object,
    interfaces: spec.implements ?? [],
    isAbstract: spec.isAbstract ?? false,
  });
  return register(library.classes, declaration);
}
