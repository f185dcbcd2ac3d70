import { BuildError } from "../../api.ts";
import type {
  Builder,
  Constructor,
  Context,
  Expression,
  FunctionNode,
  Library,
  Node,
  Program,
  Reference,
  Variable,
} from "../../kernel/index.ts";
import { ConstantLocator } from "./constants.ts";
import type { TrackCreationOptions } from "./index.ts";
import { PARAMETER, parameterOf, Tracking } from "./tracking.ts";

type Call = Node<"ConstructorInvocation" | "StaticInvocation">;

export function trackProgram(program: Program, options: TrackCreationOptions): void {
  const tracking = new Tracking(program, options);
  const libraries = program.libraries();
  // Every function has its parameter before any call looks for it.
  const constructors = libraries.flatMap((library) => addParameters(tracking, library));
  for (const member of constructors) passOn(tracking, member);

  for (const library of libraries) tracking.completeImplementers(library);

  const constants = new ConstantLocator(tracking);
  let creations = 0;
  const call = (node: Call, b: Builder, at: Context): Expression | undefined => {
    if (!takesLocation(node.target, tracking)) return undefined;
    creations++;
    if (node.arguments.named.some(({ name }) => name === PARAMETER)) return undefined;
    const { owner, name } = node.target;
    const location =
      callersLocation(node.target, at) ??
      tracking.constant(at.location, owner === node.target.library ? name : (owner?.name ?? ""));
    return { ...node, arguments: b.arguments(node.arguments, { named: { [PARAMETER]: location } }) };
  };
  const constant = (
    node: Node<"ConstantExpression" | "FileUriConstantExpression">,
    _: Builder,
    at: Context,
  ): Expression | undefined => {
    if (!constants.holdsTracked(node.constant)) return undefined;
    creations++;
    const located = constants.locate(node, at);
    return located === node.constant ? undefined : { ...node, constant: located };
  };
  for (const library of libraries) {
    library.transform({
      ConstructorInvocation: call,
      StaticInvocation: call,
      ConstantExpression: constant,
      FileUriConstantExpression: constant,
    });
  }
  if (creations > 0 || program.isIncremental) return;
  throw new BuildError({
    code: "transform-no-match",
    message: `track-creation: the program makes no ${tracking.base.name} that can be tracked.`,
    hint: "A subclass must extend it, and a constructor with optional positional parameters cannot be tracked.",
  });
}

/** Returns the generative constructors that got the parameter. */
function addParameters(tracking: Tracking, library: Library): Constructor[] {
  const add = ({ function: node }: { function: FunctionNode }): boolean => {
    if (!node.canTakeNamed || parameterOf(node)) return false;
    node.addParameter(PARAMETER, tracking.locationType);
    return true;
  };
  const methods = library.extensions
    .flatMap(({ members }) => members)
    .flatMap((entry) =>
      entry.memberKind === "method" && !entry.isStatic ? [entry.member, entry.tearOff] : [],
    );
  for (const reference of methods) {
    const method = reference?.declaration;
    if (method?.kind === "Procedure" && method.annotation(tracking.factoryAnnotation)) add(method);
  }
  const classes = library.classes.filter(({ reference }) => tracking.isTracked(reference));
  for (const procedure of classes.flatMap(({ procedures }) => procedures))
    if (procedure.procedureKind === "factory") add(procedure);
  return classes.flatMap(({ constructors }) => constructors).filter(add);
}

/** Hands the location up the chain of `this(...)` and `super(...)` calls, to the base class's field. */
function passOn(tracking: Tracking, member: Constructor): void {
  const b = tracking.program.builder.at(member);
  const location = parameterOf(member.function) as Variable;
  for (const initializer of member.initializers) {
    if ("arguments" in initializer && takesLocation(initializer.target, tracking))
      initializer.arguments = b.arguments(initializer.arguments, { named: { [PARAMETER]: location } });
  }
  const redirects = member.initializers.some(({ kind }) => kind === "RedirectingInitializer");
  if (member.enclosingClass !== tracking.base || redirects) return;
  member.initializers.unshift(
    b.node("FieldInitializer", { field: tracking.field.reference, value: b.value(location) }),
  );
}

function takesLocation(target: Reference, tracking: Tracking): boolean {
  const { owner, library, className } = target;
  if (!owner || library.name.startsWith("dart:")) return false;
  if (owner === library ? className === undefined : !tracking.isTracked(owner)) return false;
  const member = target.declaration;
  return (member?.kind === "Constructor" || member?.kind === "Procedure") && !!parameterOf(member.function);
}

/** What a factory makes on its caller's behalf is recorded as made by that caller. */
function callersLocation(target: Reference, { member }: Context): Variable | undefined {
  if (member?.kind !== "Procedure") return undefined;
  const made = target.owner?.declaration;
  const isOwnProduct =
    member.isExtensionMember ||
    (made?.kind === "Class" && member.enclosingClass && made.isSubclassOf(member.enclosingClass));
  return isOwnProduct ? parameterOf(member.function) : undefined;
}
