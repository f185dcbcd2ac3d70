/** Rules for libraries, classes and members as a whole. */
import { constantOf } from "../model/annotations.ts";
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import { ownDeclarations, referencesOf } from "../model/lookup.ts";
import type { Field, Procedure } from "../model/members.ts";
import type { Reference } from "../model/reference.ts";
import { acceptsNull } from "../model/type-algebra.ts";
import type { Declaration, Member } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import type { Checker } from "./checker.ts";

/** The instance members that a class declares, by what a call looks them up by. */
type Selectors = Map<string, Field | Procedure>;

export function declarationRules(check: Checker): Inspector {
  const selectorsByClass = new Map<Class, Selectors>();

  function selectors(owner: Class): Selectors {
    let found = selectorsByClass.get(owner);
    if (!found) {
      found = new Map();
      for (const member of [...owner.fields, ...owner.procedures]) {
        if (member.isStatic) continue;
        for (const { group } of referencesOf(member)) {
          found.set(`${group === "@setters" ? "=" : ""}${member.name} ${member.nameLibrary ?? ""}`, member);
        }
      }
      selectorsByClass.set(owner, found);
    }
    return found;
  }

  function contents(owner: Declaration, at: Context): void {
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

  function annotations({ annotations }: Class | Member, at: Context): void {
    if (!annotations.every(constantOf))
      check.fault(at, "An annotation is not a constant.", "Make it with b.constant().");
  }

  function member(node: Member, at: Context): void {
    annotations(node, at);
    if (node.fileUri === "") check.fault(at, "It has no fileUri.", "Give it that of its library.", true);
    if (node.kind !== "Constructor" && !node.isStatic && at.parent?.kind === "Library")
      check.fault(at, "It is top-level, but not static.", "Set isStatic.");
    if (node.kind === "Field") return;
    const mayLackBody = node.isExternal || (node.kind === "Procedure" && node.isAbstract);
    if (!mayLackBody && !node.function.pendingBody && !node.function.body)
      check.fault(at, "It has no body, but is neither abstract nor external.", "Give it b.block([]).");
  }

  /** A call that the supertype allows must reach a method that takes it: AOT code does not check. */
  function inheritance(node: Class, at: Context): void {
    const chain = node.superclasses.map(selectors);
    const implementationOf = (selector: string): Field | Procedure | undefined => {
      for (const members of chain) {
        const found = members.get(selector);
        if (found && (found.kind === "Field" || !found.isAbstract)) return found;
      }
      return undefined;
    };
    for (const ancestor of node.ancestors) {
      for (const [selector, promised] of selectors(ancestor)) {
        const actual = implementationOf(selector);
        if (!actual) {
          check.fault(
            at,
            `It does not implement ${promised}.`,
            "Add the member, or make the class abstract.",
            true,
          );
        } else if (
          actual.kind === "Procedure" &&
          promised.kind === "Procedure" &&
          !takesAll(actual.function, promised.function)
        ) {
          check.fault(
            at,
            `${actual} does not take all the arguments of ${promised}, which it overrides.`,
            "Add the parameter to every override.",
            true,
          );
        }
      }
    }
  }

  const needsValue = ({ type, initializer, isLate }: Field): boolean =>
    !initializer && !isLate && !acceptsNull(type);

  return {
    Library: (node, _, at) => contents(node, at),
    Class(node, _, at) {
      contents(node, at);
      annotations(node, at);
      if (node.superclasses.at(-1)?.superclass)
        check.fault(at, "It is its own superclass.", "Check the supertype that was set.");
      else if (!node.isAbstract) inheritance(node, at);
    },
    Field(node, _, at) {
      member(node, at);
      if (node.initializer) check.expect(at, node.initializer, node.type, () => "Its initializer");
      if (node.isStatic && needsValue(node))
        check.fault(at, "It cannot be null, but has no initializer.", "Give it one, or make it late.", true);
    },
    Procedure: (node, _, at) => member(node, at),
    Constructor(node, _, at) {
      member(node, at);
      const calls = node.initializers.filter(
        ({ kind }) => kind === "SuperInitializer" || kind === "RedirectingInitializer",
      );
      if (node.isExternal || !at.class?.supertype) return;
      if (calls.length !== 1)
        check.fault(
          at,
          `It has ${calls.length} calls of super or this, not one.`,
          "Keep the one that it had.",
          true,
        );
      if (calls[0]?.kind === "RedirectingInitializer") return;
      const set = new Set(
        node.initializers.map((initializer) => initializer.kind === "FieldInitializer" && initializer.field),
      );
      for (const field of at.class.fields) {
        if (!field.isStatic && needsValue(field) && !set.has(field.reference)) {
          check.fault(
            at,
            `It leaves ${field} null.`,
            "Give the field an initializer or a nullable type.",
            true,
          );
        }
      }
    },
  };
}

function takesAll(actual: FunctionNode, promised: FunctionNode): boolean {
  return (
    actual === promised ||
    (actual.typeParameters.length === promised.typeParameters.length &&
      actual.requiredCount <= promised.requiredCount &&
      actual.positional.length >= promised.positional.length &&
      promised.named.every(({ name }) => actual.named.some((own) => own.name === name)))
  );
}
