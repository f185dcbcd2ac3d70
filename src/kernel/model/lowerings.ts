/** Recognises what the compilers for the web write in place of features that the VM has by itself. */
import type { Expression, Member, Node, Statement, Variable } from "../schema/nodes.ts";
import { offsetOf } from "../traverse/offset.ts";
import type { Field } from "./members.ts";
import type { Reference } from "./reference.ts";

/** `_#name` if it is static, and else `_#Class#name`. dart2js adds the kind of `late`, and dart2wasm has `#isSet` flags. */
function lateVariableIn({ name, isStatic }: Field): { name: string; isFlag: boolean } | undefined {
  const pattern = isStatic ? /^_#(.+?)(#isSet)?$/ : /^_#[^#]+#(.+?)(?:#[AF]I?|(#isSet))?$/;
  const [, declared, flag] = pattern.exec(name) ?? [];
  return declared === undefined ? undefined : { name: declared, isFlag: flag !== undefined };
}

/**
 * A field's name in the source. On the web, a `late` one has become accessors of that name over a field of another.
 * Undefined for a field that only notes whether such a variable has been set.
 */
export function sourceNameOf(field: Field): string | undefined {
  const late = lateVariableIn(field);
  return late?.isFlag ? undefined : (late?.name ?? field.name);
}

/**
 * Whether a compiler made a member or a statement to stand for something else, so that the source does not have it. On
 * the web, that is true of the accessors of a `late` variable, and of the code around an `async*` function's body.
 */
export function isLowered(node: Member | Statement): boolean {
  if (node.kind === "Field" || node.kind === "Constructor") return false;
  if (node.kind !== "Procedure")
    return offsetOf(node) < 0 || (node.kind === "VariableDeclaration" && isGeneratorPart(node.variable));
  const { name, procedureKind, enclosingClass, reference } = node;
  if (reference.program.backend === "vm") return false;
  if (node.stubKind.endsWith("MixinStub") || constructorBehind(reference)) return true;
  if (procedureKind !== "getter" && procedureKind !== "setter") return false;
  const { fields } = enclosingClass ?? node.library;
  return fields.some((field) => field.name.startsWith("_#") && lateVariableIn(field)?.name === name);
}

const TEAR_OFF = /^_#(.+)#tearOff$/;

/** The constructor or factory that a static function of its class stands for, where that is torn off. */
export function constructorBehind({ name, owner, library }: Reference): Reference | undefined {
  const [, constructorName] = (owner !== library && TEAR_OFF.exec(name)) || [];
  const declaration = constructorName === undefined ? undefined : owner?.declaration;
  return declaration?.kind === "Class"
    ? declaration.findMember(constructorName as string)?.reference
    : undefined;
}

/** The static function that a tear-off of this constructor or factory has become, if there is one. */
export function loweredTearOffOf({ enclosingClass, name }: Member): Reference | undefined {
  return enclosingClass?.procedures.find((each) => each.name === `_#${name || "new"}#tearOff`)?.reference;
}

/**
 * Whether dart2js needs the arguments of this call as its front end wrote them. It reads those that describe a call to
 * `noSuchMethod` while it compiles, and makes the cell of a static `late` variable before any other code can run.
 */
export function needsLiterals(node: Node, member: Member | undefined): boolean {
  if (node.kind === "StaticInvocation") return node.target.name === "_createInvocationMirror";
  const isCell = node.kind === "ConstructorInvocation" && node.target.libraryUri === "dart:_late_helper";
  return isCell && member?.kind === "Field" && member.initializer === node;
}

/** The variables with which dart2wasm makes the stream of an `async*` function. */
export const GENERATOR = { controller: "#controller", body: "#body" } as const;

export function isGeneratorPart({ name, isSynthesized }: Variable): boolean {
  return isSynthesized && (name === GENERATOR.controller || name === GENERATOR.body);
}

/** dart2wasm evaluates an `await`, and the operands before it, in statements of their own. This gives their variable. */
export function hoistedIn(node: Expression): Variable | undefined {
  const read = node.kind === "AsExpression" && node.type.kind === "DynamicType" ? node.operand : node;
  return read.kind === "VariableGet" && read.variable.name.startsWith(":async_temporary_")
    ? read.variable
    : undefined;
}
