/** A call that a supertype allows must reach a member that takes it and gives what was promised: AOT code does not check. */
import type { Class } from "../model/class.ts";
import { sourceNameOf } from "../model/lowerings.ts";
import type { Field, Procedure } from "../model/members.ts";
import { DYNAMIC, instantiate, NEVER, substitute, VOID } from "../model/type-algebra.ts";
import { printType } from "../print/printer.ts";
import type { DartType, FunctionType, Variable } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectTypeArguments } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { inferResult } from "./inference.ts";
import { parentsOf, type Selectors, selectorOf } from "./typing.ts";

type InstanceMember = Field | Procedure;

/** A parameter, or a field as the parameter of its setter. */
type Input = Pick<Variable, "type" | "isCovariant" | "isCovariantByClass">;

const isMethod = (member: InstanceMember): boolean => member.reference.group === "@methods";
const isConcrete = (member: InstanceMember): boolean => member.kind === "Field" || !member.isAbstract;
const isChecked = (input: Input | undefined): boolean =>
  !!input && (input.isCovariant || input.isCovariantByClass);

function inputOf(member: InstanceMember, place: number | string): Input | undefined {
  if (member.kind === "Field") return member;
  const { positional, named } = member.function;
  return typeof place === "number" ? positional[place] : named.find(({ name }) => name === place);
}

export function inheritanceRules(check: Checker): Inspector {
  const { typing } = check;
  const selectors = (owner: Class): Selectors => typing.selectorsOf(owner);

  /** Any use of the member as a function, in terms of the type parameters of `within`. */
  function typeIn(within: Class, member: InstanceMember, selector: string): FunctionType {
    const { function: of } = typing.types;
    const type = selector.startsWith("=")
      ? of([typing.writeType(member)], VOID)
      : isMethod(member)
        ? typing.signature(member as Procedure)
        : of([], typing.readType(member));
    return typing.seenFrom(within.thisType, member, type);
  }

  function override(
    at: Context,
    within: Class,
    selector: string,
    actual: InstanceMember,
    promised: InstanceMember,
  ): undefined {
    const wrong = (problem: string, hint = "Give it the types of the member that it overrides."): undefined =>
      check.fault(at, `${actual} ${problem} ${promised}, which it overrides.`, hint);
    if (isMethod(actual) !== isMethod(promised))
      return wrong("is another kind of member than", "A method and a getter cannot override each other.");
    const [generic, theirs] = [typeIn(within, actual, selector), typeIn(within, promised, selector)];
    if (!takesAll(generic, theirs))
      return wrong("does not take all the arguments of", "Add the parameter to every override.");
    const shared = theirs.typeParameters.map((parameter) => typing.types.parameter(parameter));
    const own = shared.length > 0 ? instantiate(generic, shared) : generic;
    const hasBounds = generic.typeParameters.every(({ bound }, index) =>
      typing.isSubtype(shared[index] as DartType, substitute(bound, generic.typeParameters, shared)),
    );
    if (!hasBounds) wrong("has other bounds than");
    if (!typing.isSubtype(own.returnType, theirs.returnType)) {
      const problem = `returns ${printType(own.returnType)}, not the ${printType(theirs.returnType)} of`;
      const isOwn = actual.kind === "Procedure" && actual.enclosingClass === within;
      const infer = isOwn && inferResult(typing, actual.function, theirs.returnType);
      if (infer) check.repairable(at, `${actual} ${problem} ${promised}.`, infer, { changesType: true });
      else wrong(problem);
    }

    const compare = (place: number | string, takes: DartType, given: DartType): undefined => {
      const [input, promisedInput] = [inputOf(actual, place), inputOf(promised, place)];
      if (!input || isChecked(input)) return;
      if (!isChecked(promisedInput)) {
        if (!typing.isSubtype(given, takes))
          wrong(`takes ${printType(takes)}, not the ${printType(given)} of`);
      } else if (isConcrete(actual) && !typing.isSubtype(DYNAMIC, takes)) {
        // As in Dart, an override checks each argument that the overridden member checks.
        const { isCovariant, isCovariantByClass } = promisedInput as Input;
        if (actual.library !== check.library)
          return wrong("does not check the arguments of", "Override it in this class.");
        check.retype(at, `${actual} does not check the arguments of ${promised}.`, input, {
          isCovariant,
          isCovariantByClass,
        });
      }
    };
    for (const [index, given] of theirs.positional.entries())
      compare(index, own.positional[index] as DartType, given);
    for (const { name, type } of theirs.named)
      compare(name, own.named.find((parameter) => parameter.name === name)?.type as DartType, type);
  }

  function members(node: Class, at: Context): void {
    for (const member of [...node.fields, ...node.procedures]) {
      if (!member.isStatic && selectors(node).get(selectorOf(member, member.reference)) !== member)
        check.fault(at, `It has two members named "${member.name}".`, "Rename one.");
    }
    const chain = node.superclasses.map(selectors);
    const implementationOf = (selector: string): InstanceMember | undefined => {
      for (const declared of chain) {
        const found = declared.get(selector);
        if (found && isConcrete(found)) return found;
      }
      return undefined;
    };
    const [own] = chain as [Selectors];
    // What a concrete superclass inherits and leaves to this class has been checked there.
    const settled = node.superclasses.slice(1).find(({ isAbstract }) => !isAbstract);
    const between = node.superclasses.slice(0, settled && node.superclasses.indexOf(settled));
    const overridable = new Set(between.flatMap((owner) => [...selectors(owner).keys()]));
    for (const ancestor of node.ancestors) {
      const isSettled = settled && typing.ancestorsOf(settled.reference).has(ancestor.reference);
      const promises = selectors(ancestor);
      for (const selector of node.isAbstract ? own.keys() : isSettled ? overridable : promises.keys()) {
        const promised = promises.get(selector);
        if (!promised) continue;
        const actual = node.isAbstract ? own.get(selector) : implementationOf(selector);
        if (!actual) {
          const hint = "Add the member, or make the class abstract.";
          check.fault(at, `It does not implement ${promised}.`, hint);
        } else if (actual !== promised && !isCheckedAbove(node, actual, ancestor))
          override(at, node, selector, actual, promised);
      }
    }
  }

  /** A member is compared with its ancestors in its own class, and not again in each subclass. */
  function isCheckedAbove(node: Class, { enclosingClass: owner }: InstanceMember, ancestor: Class): boolean {
    return !!owner && owner !== node && typing.ancestorsOf(owner.reference).has(ancestor.reference);
  }

  function supertypes(node: Class, at: Context): void {
    const wrong = (problem: string, hint: string): undefined => check.fault(at, `It ${problem}.`, hint);
    if (!node.supertype && node.reference !== typing.types.object.class)
      wrong("has no supertype", "Use b.types.object.");
    if (node.isSealed && !node.isAbstract) wrong("is sealed, but not abstract", "Construct a subclass.");
    const keepsMixin = typing.backend === "dart2js" && node.mixedInType !== null;
    const isApplication = keepsMixin || (node.isEliminatedMixin && node.interfaces.length > 0);
    // For `mixin M on A, B`, the front end makes a superclass that implements both.
    const joinsConstraints = node.isAbstract && node.interfaces.length > 1;
    if (
      node.isAnonymousMixin
        ? !(isApplication || joinsConstraints) || !node.name.includes("&")
        : node.isEliminatedMixin && !isApplication
    )
      wrong("is flagged as the application of a mixin, but is none", "Clear the flag.");
    if (node.mixedInType && !keepsMixin)
      wrong("has a mixedInType, which the front end would have expanded", "Copy the members.");
    for (const type of parentsOf(node)) {
      const parent = type.class.declaration;
      if (parent?.kind !== "Class") continue;
      expectTypeArguments(check, at, () => `Its supertype ${parent}`, parent.typeParameters, type.types);
      // The compiler and the VM each know all the subtypes of these.
      const isClosed =
        parent.library.role === "platform" && node.library.isEditable && (parent.isFinal || parent.isSealed);
      if (isClosed || parent.isEnum)
        wrong(`is a subtype of ${parent}, which can have no more`, "Choose another.");
      else if (parent.isSealed)
        wrong(
          `is a new subtype of the sealed ${parent}, which switches have no case for`,
          "Extend one of its subtypes.",
        );
      for (const ancestor of typing.ancestorsOf(type.class).keys()) {
        const [first, second] = [node.thisType, type].map((from) => typing.asInstanceOf(from, ancestor));
        if (first && second && first.types.length > 0 && !typing.isSame(first, second))
          wrong(
            `is both a ${printType(first)} and a ${printType(second)}`,
            "Give them the same type arguments.",
          );
      }
    }
  }

  /** A `Box<int>` is also a `Box<Object>`, so a member must check an argument whose type is the `T` of its class. */
  function covariance(member: InstanceMember, _: unknown, at: Context): void {
    const parameters = at.class?.typeParameters ?? [];
    // The setter of a `late` field checks its value, and nothing else sets the field behind it.
    if (member.kind === "Field" && sourceNameOf(member) !== member.name) return;
    if (parameters.length === 0 || member.isStatic || !isConcrete(member)) return;
    const inputs = member.kind === "Procedure" ? member.function.parameters : member.isFinal ? [] : [member];
    // A caller may know the object by wider type arguments than it has, and the narrowest that it can have is Never.
    const narrowest = parameters.map(() => NEVER);
    for (const input of inputs) {
      if (isChecked(input) || typing.isSubtype(input.type, substitute(input.type, parameters, narrowest)))
        continue;
      check.retype<Input>(at, `It does not check its ${printType(input.type)}.`, input, {
        isCovariantByClass: true,
      });
    }
  }

  return {
    Class(node, _, at) {
      const isCyclic = parentsOf(node).some((type) =>
        (type.class.declaration as Class | undefined)?.ancestors?.includes(node),
      );
      if (isCyclic) return check.fault(at, "It is its own superclass.", "Check the supertype that was set.");
      supertypes(node, at);
      members(node, at);
    },
    Field: covariance,
    Procedure: covariance,
  };
}

function takesAll(actual: FunctionType, promised: FunctionType): boolean {
  const find = ({ named }: FunctionType, name: string): { isRequired: boolean } | undefined =>
    named.find((parameter) => parameter.name === name);
  return (
    actual.typeParameters.length === promised.typeParameters.length &&
    actual.requiredCount <= promised.requiredCount &&
    actual.positional.length >= promised.positional.length &&
    promised.named.every(({ name }) => find(actual, name)) &&
    actual.named.every(({ name, isRequired }) => !isRequired || find(promised, name)?.isRequired)
  );
}
