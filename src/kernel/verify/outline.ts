import type { Reference } from "../model/reference.ts";
import { printType } from "../print/printer.ts";
import type { Member, Node, Shape } from "../schema/nodes.ts";

/** For each declaration of a library, a text of all that code elsewhere relies on. */
export type Outline = ReadonlyMap<Reference, string>;

export function outlineOf(library: Omit<Shape<"Library">, "kind">): Outline {
  const outline = new Map<Reference, string>();
  const addMembers = (members: readonly Member[]): void => {
    for (const member of members) outline.set(member.reference, signatureOf(member));
  };
  addMembers([...library.fields, ...library.procedures]);
  for (const { reference } of library.extensionTypes) outline.set(reference, "");
  for (const node of library.classes) {
    const { supertype, interfaces, typeParameters, isAbstract, members } = node;
    // A new instance member concerns constants, subclasses and implementers.
    const instanceMembers = members.filter(
      (member) => member.kind !== "Constructor" && !member.isStatic,
    ).length;
    outline.set(
      node.reference,
      [
        isAbstract,
        typeParameters.length,
        instanceMembers,
        supertype?.class,
        ...interfaces.map(printType),
      ].join(),
    );
    addMembers(members);
  }
  return outline;
}

function signatureOf(member: Member): string {
  if (member.kind === "Field")
    return [member.isStatic, member.setter !== null, printType(member.type)].join();
  const { typeParameters, requiredCount, parameters, returnType } = member.function;
  const parameter = ({ name, type, isRequired }: Node<"Variable">): string =>
    `${isRequired} ${printType(type)} ${name}`;
  const flags = member.kind === "Procedure" ? [member.isStatic, member.isAbstract] : [];
  return [
    ...flags,
    typeParameters.length,
    requiredCount,
    printType(returnType),
    ...parameters.map(parameter),
  ].join();
}

/** Whether code that was right with `before` may be wrong with `after`. */
export function breaks(before: Outline, after: Outline): boolean {
  return [...before].some(([reference, text]) => after.get(reference) !== text);
}
