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
} from "../../../kernel/index.ts";
import { constructorBehind, isSubtype } from "../../../kernel/internal.ts";
import { ConstantLocator } from "./constants.ts";
import type { TrackCreationOptions } from "./index.ts";
import { type Marker, PARAMETER, parameterOf } from "./marker.ts";
import { type Root, Tracking } from "./tracking.ts";

type Call = Node<"ConstructorInvocation" | "StaticInvocation">;

export function trackProgram(program: Program, options: TrackCreationOptions): void {
  program.journal.keepsBehavior = true;
  const tracking = Tracking.of(program, options);
  if (!tracking) return;
  const constants = new ConstantLocator(tracking);
  // Every function has its parameter before any call looks for it.
  const constructors = new Map<Library, Constructor[]>();
  program.eachLibrary("**", (library) => void constructors.set(library, addParameters(tracking, library)));
  const namings = program.eachLibrary("**", (library) => {
    for (const member of constructors.get(library) ?? []) passOn(tracking, member);
    tracking.completeImplementers(library);
    return constants.survey(library);
  });
  constants.learn(namings.flat());
  const creations = program.eachLibrary("**", (library) => locateCreations(tracking, constants, library));
  if (creations.some((count) => count > 0)) return;
  program.unmatched({
    severity: "error",
    message: `The program makes no ${tracking.base?.name ?? "object of a class with the pragma"} that can be tracked.`,
    hint: "A subclass must extend it, and a constructor with optional positional parameters cannot be tracked.",
  });
}

/** Returns how many there are. */
function locateCreations(tracking: Tracking, constants: ConstantLocator, library: Library): number {
  let creations = 0;
  const call = (node: Call, b: Builder, at: Context): Expression | undefined => {
    const marker = markerTakenBy(node.target, tracking);
    if (!marker) return undefined;
    creations++;
    if (node.arguments.named.some(({ name }) => name === PARAMETER)) return undefined;
    const { owner, name } = node.target;
    const location =
      callersLocation(node.target, marker, at) ??
      marker.constant(at.location, owner === node.target.library ? name : (owner?.name ?? ""));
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
  library.transform({
    // On the web a constructor's tear-off is such a function, whose call is in no place of the source.
    Procedure: { enter: ({ reference }) => !constructorBehind(reference) },
    ConstructorInvocation: call,
    StaticInvocation: call,
    ConstantExpression: constant,
    FileUriConstantExpression: constant,
  });
  return creations;
}

/** Returns the generative constructors that got the parameter. */
function addParameters(tracking: Tracking, library: Library): Constructor[] {
  const add = ({ function: node }: { function: FunctionNode }, marker: Marker): boolean => {
    if (!node.canTakeNamed || parameterOf(node)) return false;
    node.addParameter(PARAMETER, marker.locationType);
    return true;
  };
  const methods = library.extensions
    .flatMap(({ members }) => members)
    .flatMap((entry) =>
      entry.memberKind === "method" && !entry.isStatic ? [entry.member, entry.tearOff] : [],
    );
  for (const reference of methods) {
    const method = reference?.declaration;
    if (method?.kind === "Procedure" && tracking.isFactory(method)) add(method, tracking.marker);
  }
  return library.classes.flatMap((owner) => {
    const root = tracking.rootOf(owner.reference);
    if (!root) return [];
    const { base, marker } = root;
    if (base === owner) root.field();
    for (const procedure of owner.procedures)
      if (procedure.procedureKind === "factory") add(procedure, marker);
    return owner.constructors.filter((member) => add(member, marker));
  });
}

/** Hands the location up the chain of `this(...)` and `super(...)` calls, to the base class's field. */
function passOn(tracking: Tracking, member: Constructor): void {
  const b = tracking.program.builder.at(member);
  const location = parameterOf(member.function) as Variable;
  const { base, field, marker } = tracking.rootOf(member.enclosingClass.reference) as Root;
  for (const initializer of member.initializers) {
    if ("arguments" in initializer && markerTakenBy(initializer.target, tracking) === marker)
      initializer.arguments = b.arguments(initializer.arguments, { named: { [PARAMETER]: location } });
  }
  const redirects = member.initializers.some(({ kind }) => kind === "RedirectingInitializer");
  if (member.enclosingClass !== base || redirects) return;
  member.initializers.unshift(b.node("FieldInitializer", { field: field(), value: b.value(location) }));
}

/** Which kind of location a function takes, if any. */
function markerTakenBy(target: Reference, tracking: Tracking): Marker | undefined {
  const { owner, library, className } = target;
  if (!owner || library.name.startsWith("dart:")) return undefined;
  const marker =
    owner === library ? className !== undefined && tracking.marker : tracking.rootOf(owner)?.marker;
  if (!marker) return undefined;
  const member = target.declaration;
  const isFunction = member?.kind === "Constructor" || member?.kind === "Procedure";
  return isFunction && parameterOf(member.function) ? marker : undefined;
}

/** What a factory makes on its caller's behalf is recorded as made by that caller. */
function callersLocation(target: Reference, marker: Marker, { member }: Context): Variable | undefined {
  if (member?.kind !== "Procedure") return undefined;
  const made = target.owner?.declaration;
  const isOwnProduct =
    member.isExtensionMember ||
    (made?.kind === "Class" && member.enclosingClass && made.isSubclassOf(member.enclosingClass));
  const parameter = isOwnProduct ? parameterOf(member.function) : undefined;
  return parameter && isSubtype(parameter.type, marker.locationType) ? parameter : undefined;
}
