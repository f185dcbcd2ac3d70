import {
  asInstanceOf,
  type Builder,
  type Class,
  type Constant,
  type DartType,
  type Expression,
  type FunctionType,
  type Member,
  type Procedure,
  type Program,
  type Reference,
  type TypeParameter,
  upperBound,
} from "../../../kernel/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { lostDefaults } from "./defaults.ts";
import {
  type Callable,
  checkReplacement,
  classParameters,
  findMember,
  hasReceiver,
  isCallable,
  signatureOf,
} from "./signatures.ts";

/** One item of `from`. */
export class Original {
  readonly member: Member;
  /** The class that the path names, if it only inherits the member. */
  readonly #subclass: Class | undefined;
  readonly #targets = new Map<Reference, Member | undefined>();
  readonly #takesClassTypes: boolean;

  constructor(
    readonly program: Program,
    readonly path: string,
    readonly to: Callable | null,
  ) {
    this.member = findMember(program, path);
    refuseInterop(this.member);
    refuseSpecialized(this.member);
    const named = hasReceiver(this.member) ? program.class(path.replace(/(#[^.]+)\..*/s, "$1")) : undefined;
    this.#subclass = named === this.member.enclosingClass ? undefined : named;
    this.#takesClassTypes = to !== null && classParameters(this.member, to).length > 0;
    this.#check(this.member);
  }

  get name(): string {
    return this.member.name;
  }

  /** Whether a reference with the member's name may be to it, or to an override. */
  mayBe({ owner }: Reference): boolean {
    const { member } = this;
    if (owner === member.reference.owner) return true;
    const other = hasReceiver(member) ? owner?.declaration : undefined;
    return other?.kind === "Class" && other.isSubtypeOf(member.enclosingClass as Class);
  }

  /** The member that a call names, if the call is one of this original: it may name an override. */
  calledBy(target: Reference, receiver: Expression | undefined, b: Builder): Member | undefined {
    if (target.name !== this.member.name) return undefined;
    if (!this.#targets.has(target)) this.#targets.set(target, this.#resolve(target));
    const called = this.#targets.get(target);
    if (!called || !receiver || !this.#subclass) return called;
    return called.enclosingClass?.isSubtypeOf(this.#subclass) || seenAs(this.#subclass, b.typeOf(receiver))
      ? called
      : undefined;
  }

  /** The type arguments that `to` takes for the receiver's class, at a call whose type is `atCall`. */
  classTypes(called: Member, receiver: Expression, atCall: DartType, b: Builder): readonly DartType[] {
    if (!this.#takesClassTypes) return [];
    const owner = this.member.enclosingClass as Class;
    const stated = seenAs(owner, b.typeOf(receiver));
    if (stated) return stated;
    // The kernel does not state every expression's type, but the call's type shows the arguments that matter.
    const { thisType, typeParameters } = called.enclosingClass as Class;
    const found = new Map<TypeParameter, DartType>();
    infer(signatureOf(called), atCall, found);
    const types = typeParameters.map((parameter) => found.get(parameter) ?? parameter.defaultType);
    return seenAs(owner, { ...thisType, types }) ?? [];
  }

  /** What a tear-off becomes. There is one for the whole program, so that all are equal. */
  tearOff(): Constant {
    const { program, member, to } = this;
    if (to && lostDefaults(member, to).size === 0) return program.builder.constants.tearOff(to);
    const uri = `dart-build:replace-calls/${encodeURIComponent(`${member.path} ${to?.path ?? ""}`.trim())}`;
    const known = program.libraries().find((library) => library.uri === uri)?.procedures[0];
    return program.builder.constants.tearOff(known ?? this.#addStandIn(uri));
  }

  /** A function with the original's parameters and defaults, which calls the replacement or does nothing. */
  #addStandIn(uri: string): Procedure {
    const { program, member, to } = this;
    const b = program.builder;
    const procedure = program
      .addLibrary(uri)
      .addProcedure({ name: to ? "replaced" : "removed", body: () => [] });
    const { typeParameters, positional, named, requiredCount, returnType } = declaredSignature(member, b);
    const types = typeParameters.map((parameter) => b.types.parameter(parameter));
    const byName = Object.fromEntries(named.map((parameter) => [parameter.name, parameter]));
    const body = b.block(to ? b.return(b.call(to, positional, { named: byName, types })) : []);
    const signature = { typeParameters, positional, named, requiredCount, returnType };
    procedure.function = b.clone(b.node("FunctionNode", { ...signature, body }));
    for (const parameter of procedure.function.parameters)
      Object.assign(parameter, {
        offset: -1,
        equalsOffset: -1,
        isInitializingFormal: false,
        isSuperFormal: false,
      });
    return procedure;
  }

  #resolve(target: Reference): Member | undefined {
    const { member } = this;
    const called = target.declaration;
    if (called === member) return member;
    if (!hasReceiver(member) || (called?.kind !== "Procedure" && called?.kind !== "Field")) return undefined;
    const overrides =
      hasReceiver(called) &&
      called.nameLibrary === member.nameLibrary &&
      called.enclosingClass?.isSubtypeOf(member.enclosingClass as Class);
    if (!overrides) return undefined;
    // An override may take more than the original does.
    this.#check(called);
    return called;
  }

  #check(called: Member): void {
    const inside = this.#takesClassTypes && called.enclosingClass?.thisType;
    checkReplacement(called, this.to, (inside && seenAs(this.member.enclosingClass as Class, inside)) || []);
  }
}

/** The front end of dart2js has put other code in the place of each call of such a member. */
function refuseInterop(member: Member): void {
  if (
    member.reference.program.backend !== "dart2js" ||
    member.kind === "Field" ||
    !member.isExternal ||
    !member.library.isEditable
  )
    return;
  throw new BuildError({
    code: "transform-unsupported",
    message: `replace-calls: ${member} is external, and dart2js has turned its calls into JavaScript already.`,
    hint: "Call it from a Dart function, and replace the calls of that.",
  });
}

/** The front ends put other code in the place of most calls of these, which ones depending on the target. */
const SPECIALIZED = [
  "dart:core#List.empty",
  "dart:core#List.filled",
  "dart:core#List.generate",
  "dart:collection#LinkedHashMap.new",
  "dart:collection#LinkedHashSet.new",
];

function refuseSpecialized(member: Member): void {
  if (!SPECIALIZED.includes(String(member))) return;
  throw new BuildError({
    code: "transform-unsupported",
    message: `replace-calls: the compilers turn the calls of ${member} into other code before a transform sees them.`,
    hint: "Call it from a function of your own, and replace the calls of that.",
  });
}

/** The type arguments that a value of `type` has for `owner`. */
function seenAs(owner: Class, type: DartType): readonly DartType[] | undefined {
  const bound = upperBound(type);
  return bound.kind === "InterfaceType" ? asInstanceOf(bound, owner)?.types : undefined;
}

/** Finds what stands in `actual` where `declared` has type parameters. */
function infer(declared: unknown, actual: unknown, found: Map<TypeParameter, DartType>): void {
  if (typeof declared !== "object" || typeof actual !== "object" || !declared || !actual) return;
  const [type, other] = [declared, actual] as [DartType, DartType];
  if (type.kind === "TypeParameterType") {
    // `T?` does not show whether `T` is nullable, so a plain `T` elsewhere wins.
    if (type.nullability !== "nullable") found.set(type.parameter, other);
    else if (!found.has(type.parameter)) found.set(type.parameter, other);
    return;
  }
  const keys = Array.isArray(declared)
    ? declared.keys()
    : ["types", "positional", "named", "type", "returnType"];
  for (const key of keys) infer(Reflect.get(declared, key), Reflect.get(actual, key), found);
}

type Declared = Pick<Procedure["function"], "positional" | "named"> &
  Pick<FunctionType, "typeParameters" | "requiredCount" | "returnType">;

/** The signature, with variables for its parameters. */
function declaredSignature(member: Member, b: Builder): Declared {
  const type = signatureOf(member);
  if (member.kind === "Constructor")
    return { ...type, positional: member.function.positional, named: member.function.named };
  if (isCallable(member)) return member.function;
  // Nothing reads these, and a function type has no defaults to give them.
  const anything = (name: string): Declared["named"][number] =>
    b.variable(name, b.types.dynamic, b.constant(null));
  return {
    ...type,
    positional: type.positional.map((_, index) => anything(`p${index}`)),
    named: type.named.map(({ name }) => anything(name)),
  };
}
