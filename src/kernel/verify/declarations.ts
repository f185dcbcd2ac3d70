/** Rules for libraries and members as a whole. */
import { pragmasOf } from "../model/annotations.ts";
import type { Library } from "../model/library.ts";
import { ownDeclarations, referencesOf } from "../model/lookup.ts";
import type { Constructor, Field, Procedure } from "../model/members.ts";
import type { Reference } from "../model/reference.ts";
import type { Declaration, Node } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectType } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { needsValue } from "./constructors.ts";

const GROUPS = {
  method: "@methods",
  operator: "@methods",
  getter: "@getters",
  setter: "@setters",
  factory: "@factories",
} as const;

export function declarationRules(check: Checker): Inspector {
  const listings = new Map<Library, Set<unknown>[]>();

  function contents(owner: Declaration, _: unknown, at: Context): void {
    const seen = new Set<Reference>();
    for (const declaration of ownDeclarations(owner)) {
      const { reference, name } = declaration;
      if (reference.name !== name || reference.owner !== owner.reference) {
        check.fault(
          at,
          `${reference} has been renamed or moved.`,
          "Add a new declaration instead, and change the uses.",
        );
      }
      if (referencesOf(declaration).some((own) => seen.size === seen.add(own).size)) {
        check.fault(at, `${reference} is declared twice.`, "Remove one.");
      }
    }
  }

  function body(node: Procedure | Constructor, at: Context): void {
    const isAbstract = node.kind === "Procedure" && node.isAbstract;
    const { body } = node.function;
    if (!body && !isAbstract && !node.isExternal)
      check.fault(at, "It has no body, but is neither abstract nor external.", "Give it b.block([]).");
    if (!body || body.kind === "EmptyStatement") return;
    // The VM goes by the flag, and never runs the body.
    if (node.isExternal) check.fault(at, "It has a body, but is external.", "Set isExternal to false.");
    if (isAbstract) check.fault(at, "It has a body, but is abstract.", "Set isAbstract to false.");
  }

  /** The tree shaker looks such a member up in the lists of its library's extensions. */
  function extensionMember(node: Field | Procedure, at: Context): void {
    const { extensions, extensionTypes } = check.library;
    const list = (
      owners: readonly { members: readonly Node<"ExtensionMember" | "ExtensionTypeMember">[] }[],
    ): Set<unknown> =>
      new Set(owners.flatMap(({ members }) => members.flatMap(({ member, tearOff }) => [member, tearOff])));
    const listed = listings.get(check.library) ?? [list(extensions), list(extensionTypes)];
    listings.set(check.library, listed);
    const flags = [node.isExtensionMember, node.isExtensionTypeMember];
    if (
      at.parent?.kind !== "ExtensionTypeDeclaration" &&
      flags.some((isSet, index) => isSet && !listed[index]?.has(node.reference))
    )
      check.fault(at, "It is flagged as a member of an extension, but none lists it.", "Clear the flag.");
  }

  function procedureKind(node: Procedure, at: Context): void {
    const { procedureKind: kind, function: signature, enclosingClass: owner } = node;
    const wrong = (problem: string): undefined =>
      check.fault(at, `It is a ${kind}, but ${problem}.`, "Add a new member instead, and change the uses.");
    if (node.reference.group !== GROUPS[kind]) wrong(`is among the ${node.reference.group}`);
    if (node.isStatic && node.isAbstract) wrong("is both static and abstract");
    if (kind === "getter" || kind === "setter") {
      const count = kind === "setter" ? 1 : 0;
      const { parameters, requiredCount, typeParameters } = signature;
      if (parameters.length !== count || requiredCount !== count || typeParameters.length > 0)
        wrong(`does not have ${count === 1 ? "just one required parameter" : "an empty list of parameters"}`);
    }
    if (
      kind === "factory" &&
      (!node.isStatic || signature.typeParameters.length !== owner?.typeParameters.length)
    )
      wrong("is not static, or lacks a type parameter for each of its class");
  }

  return {
    Library(node, b, at) {
      contents(node, b, at);
      // The tree shaker fails on an export of something that a transform removed.
      const additionalExports = node.additionalExports.filter(({ declaration }) => declaration);
      if (additionalExports.length < node.additionalExports.length)
        check.repairable(at, "It exports something that does not exist.", () =>
          Object.assign(node, { additionalExports }),
        );
    },
    Class: contents,

    Member(node, _, at) {
      if (node.fileUri === "") check.fault(at, "It has no fileUri.", "Give it that of its library.");
      if (node.kind !== "Constructor" && !node.isStatic && at.parent?.kind === "Library")
        check.fault(at, "It is top-level, but not static.", "Set isStatic.");
      if (node.kind !== "Field") body(node, at);
      if (node.kind !== "Constructor" && (node.isExtensionMember || node.isExtensionTypeMember))
        extensionMember(node, at);
    },
    Field(node, _, at) {
      expectType(check, at, node, "initializer", node.type, () => "Its initializer");
      if (node.isStatic && needsValue(node))
        check.fault(at, "It cannot be null, but has no initializer.", "Give it one, or make it late.");
      const isAssignable = !node.isConst && (!node.isFinal || (node.isLate && !node.initializer));
      if (isAssignable !== (node.setter !== null)) {
        const message = `Its flags say that it ${isAssignable ? "can" : "cannot"} be assigned to, but it has ${isAssignable ? "no" : "a"} setter.`;
        check.fault(at, message, "Add a new field instead, and change the uses.");
      }
      if (node.isConst && (!node.isStatic || node.isLate))
        check.fault(at, "It is const, but late or not static.", "Make it final instead.");
    },
    Procedure(node, _, at) {
      procedureKind(node, at);
      // The front end sets the flag only where the signature lets the tree shaker replace each call.
      if (node.hasWeakTearOffPragma && !pragmasOf(node).includes("weak-tearoff-reference"))
        check.fault(at, "It is flagged as a weak reference, but lacks that pragma.", "Clear the flag.");
    },
  };
}
