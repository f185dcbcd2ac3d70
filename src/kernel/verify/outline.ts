import type { Field } from "../model/members.ts";
import type { Reference } from "../model/reference.ts";
import { printType } from "../print/printer.ts";
import type { DartType, Member, Shape, Variable } from "../schema/nodes.ts";
import { parentsOf } from "./typing.ts";

/** For each declaration of a library, a text of all that code elsewhere relies on. */
export type Outline = ReadonlyMap<Reference, string>;

export function outlineOf(library: Omit<Shape<"Library">, "kind">): Outline {
  const outline = new Map<Reference, string>();
  const addMembers = (members: readonly Member[]): void => {
    for (const member of members) outline.set(member.reference, signatureOf(member));
  };
  addMembers([...library.fields, ...library.procedures]);
  for (const { reference, representationType } of library.extensionTypes)
    outline.set(reference, spell(representationType));
  for (const node of library.classes) {
    const { typeParameters, isAbstract, members } = node;
    // A new instance member concerns constants, subclasses and implementers.
    const instanceMembers = members.filter(
      (member) => member.kind !== "Constructor" && !member.isStatic,
    ).length;
    outline.set(
      node.reference,
      [
        isAbstract,
        node.isEnum,
        instanceMembers,
        ...[...typeParameters.map(({ bound }) => bound), ...parentsOf(node)].map(spell),
      ].join(),
    );
    addMembers(members);
  }
  return outline;
}

function signatureOf(member: Member): string {
  const input = ({ name, type, isCovariant, isCovariantByClass }: Field | Variable): string =>
    `${isCovariant || isCovariantByClass} ${spell(type)} ${name}`;
  if (member.kind === "Field")
    return [member.isStatic, member.isFinal, member.isConst, member.setter !== null, input(member)].join();
  const { typeParameters, requiredCount, parameters, returnType } = member.function;
  const flags = member.kind === "Procedure" ? [member.isStatic, member.isAbstract] : [];
  return [
    ...flags,
    requiredCount,
    ...[...typeParameters.map(({ bound }) => bound), returnType].map(spell),
    ...parameters.map((parameter) => `${parameter.isRequired} ${input(parameter)}`),
  ].join();
}

/** Two libraries may each have a class of one name. */
const spell = (type: DartType): string =>
  type.kind === "InterfaceType"
    ? `${type.class.libraryUri} ${type.class.name}<${type.types.map(spell)}> ${type.nullability}`
    : printType(type);

/** Whether code that was right with `before` may be wrong with `after`. */
export function breaks(before: Outline, after: Outline): boolean {
  return [...before].some(([reference, text]) => after.get(reference) !== text);
}
