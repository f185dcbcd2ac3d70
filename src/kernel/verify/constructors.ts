/** Rules for making an object: every field gets a value of its type, and one chain of constructors runs. */
import type { Class } from "../model/class.ts";
import type { Constructor, Field } from "../model/members.ts";
import { acceptsNull } from "../model/type-algebra.ts";
import type { Declaration, Initializer, Node } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectType } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { checkArguments, resolveMember } from "./targets.ts";

type Delegation = Node<"SuperInitializer" | "RedirectingInitializer">;

const delegates = (node: Initializer): node is Delegation =>
  node.kind === "SuperInitializer" || node.kind === "RedirectingInitializer";

export const needsValue = ({ type, initializer, isLate }: Field): boolean =>
  !initializer && !isLate && !acceptsNull(type);

const isNeeded = (node: Declaration | undefined): boolean => node?.kind === "Field" && needsValue(node);

export function constructorRules(check: Checker): Inspector {
  const { typing } = check;

  function delegation(call: Delegation, _: unknown, at: Context): undefined {
    const target = check.resolve(at, call.target, "Constructor");
    if (!target || !at.class) return;
    if (target.enclosingClass !== (call.kind === "SuperInitializer" ? at.class.superclass : at.class)) {
      const message = `Its ${call.kind} calls ${target}, a constructor of the wrong class.`;
      return check.fault(at, message, "A new superclass needs new super calls.");
    }
    // The type arguments are those of the object that is being made.
    const signature = typing.seenFrom(at.class.thisType, target, {
      ...typing.signature(target),
      typeParameters: [],
    });
    checkArguments(check, at, call.target, { ...call.arguments, types: [] }, signature);
  }

  function initializers({ initializers: all }: Constructor, owner: Class, at: Context): void {
    const wrong = (problem: string, hint: string): undefined => check.fault(at, `It ${problem}.`, hint);
    const calls = all.filter(delegates);
    if (calls.length !== 1)
      wrong(`has ${calls.length} calls of super or this, not one`, "Keep the one that it had.");
    const set = all.flatMap((node) => (node.kind === "FieldInitializer" ? [node.field] : []));
    if (calls[0]?.kind === "RedirectingInitializer") {
      if (set.length > 0)
        wrong("redirects, but also initializes a field", "Do that in the constructor it calls.");
      return;
    }
    const after = calls[0] ? all.slice(all.indexOf(calls[0]) + 1) : [];
    // The superclass's constructor may call a method that reads the field.
    if (after.some((node) => node.kind === "FieldInitializer" && isNeeded(node.field.declaration))) {
      const moveLast = (): number => all.push(...all.splice(all.findIndex(delegates), 1));
      check.repairable(at, "It initializes a field after its call of super.", moveLast);
    }
    const isSet = new Set(set);
    for (const field of owner.fields) {
      if (!field.isStatic && needsValue(field) && !isSet.has(field.reference))
        wrong(`leaves ${field} null`, "Give the field an initializer or a nullable type.");
    }
  }

  return {
    ConstructorInvocation(call, _, at) {
      check.notConst(at, call);
      const target = check.resolve(at, call.target, "Constructor");
      if (!target) return;
      const owner = target.enclosingClass;
      checkArguments(check, at, call.target, call.arguments, typing.signature(target));
      if (owner.isAbstract)
        check.fault(at, `It makes an instance of the abstract class ${owner}.`, "Construct a subclass.");
      // A switch on an enum indexes a table by the value, and has no case for another.
      if (owner.isEnum) check.fault(at, `It makes a new value of the enum ${owner}.`, "Use one that it has.");
    },
    SuperInitializer: delegation,
    RedirectingInitializer: delegation,
    FieldInitializer(node, _, at) {
      const { field } = node;
      const target = resolveMember(check, at, field, false, "@fields");
      if (target?.kind !== "Field") return;
      if (target.enclosingClass !== at.class)
        check.fault(at, `It initializes ${field}, a field of another class.`, "Pass the value to super.");
      expectType(check, at, node, "value", target.type, () => `The value for ${target}`);
    },
    Constructor(node, _, at) {
      if (node.function.typeParameters.length > 0)
        check.fault(at, "A constructor has type parameters.", "Use those of its class.");
      if (!node.isExternal && at.class?.supertype) initializers(node, at.class, at);
    },
  };
}
