import type {
  Builder,
  DartType,
  Expression,
  FunctionNode,
  Procedure,
  Program,
  Statement,
  Variable,
} from "../../../kernel/index.ts";
import { argumentsType, findAdvice, guardedAdvice } from "./advice.ts";
import type { AroundOptions } from "./index.ts";

/** The receiver of an extension's member, which the front end makes its first parameter. */
const RECEIVER = "#this";

/** Parameters that nobody wrote: the receiver, and the place that a widget tracker passes to a factory. */
const isHidden = ({ name }: Variable): boolean => name === RECEIVER || name.startsWith("$creationLocation");

export function adviseProgram(program: Program, options: AroundOptions): void {
  const advice = options.advice ? findAdvice(program, options.advice, false) : undefined;
  const asyncAdvice = options.asyncAdvice ? findAdvice(program, options.asyncAdvice, true) : undefined;
  const plain = advice && guardedAdvice(program, advice, false);
  const awaiting = asyncAdvice && guardedAdvice(program, asyncAdvice, true);

  program.eachFunction(options.match, (member) => {
    // A generative constructor has no result, and its initializers have run before its body could be skipped.
    if (member.kind === "Constructor" || member === advice || member === asyncAdvice) return false;
    const { returnType } = member.function;
    const awaited = awaiting && futureValue(returnType);
    const guarded = awaited ? awaiting : plain;
    if (!guarded) return false;
    advise(member, guarded, awaited ?? returnType);
    program.countChange();
    return undefined;
  });
}

/** The `T` of exactly `Future<T>`. Advice could not return the null, or the subclass, that other types need. */
function futureValue(type: DartType): DartType | undefined {
  const isFuture =
    type.kind === "InterfaceType" && type.nullability === "nonNullable" && type.class.is("dart:async#Future");
  return isFuture ? type.types[0] : undefined;
}

/**
 * Turns `R f(A a) async { body }` into
 * `R f(A a) => advise<R>("f", this, [a], (args) => ((A a) async { body })(args[0] as A))`.
 * The inner function keeps the parameters that the body refers to, so each `proceed` starts with fresh ones.
 */
function advise(member: Procedure, guarded: Procedure, typeArgument: DartType): void {
  const outer = member.function;
  const b = member.reference.program.builder.at(member);
  const inner = moveBody(outer, b);
  const { parameters, returnType } = outer;
  const written = parameters.filter((parameter) => !isHidden(parameter));

  const proceed = b.closure({
    parameters: { args: argumentsType(b) },
    returns: returnType,
    body: ({ args }) =>
      b.callValue(
        b.node("FunctionExpression", { function: inner }),
        parameters.map((parameter) =>
          isHidden(parameter)
            ? parameter
            : b.as(b.invoke(args, "[]", [written.indexOf(parameter)]), parameter.type),
        ),
      ),
  });
  const self = member.isStatic ? (parameters.find(({ name }) => name === RECEIVER) ?? null) : b.this();
  const args = b.list(b.types.nullable(b.types.object), written);
  const result = b.return(
    b.call(guarded, [member.origin.path, self, args, proceed], { types: [typeArgument] }),
  );
  outer.body = inner.sourceAsyncMarker === "async" ? failingLater(result, inner.emittedType, b) : result;
}

/** Gives a new function with the body, whose parameters are all positional and required. `outer` gets copies. */
function moveBody(outer: FunctionNode, b: Builder): FunctionNode {
  const { offset, endOffset, asyncMarker, sourceAsyncMarker, returnType, emittedType, body, parameters } =
    outer;
  Object.assign(outer, {
    positional: outer.positional.map((parameter) => ({ ...parameter })),
    named: outer.named.map((parameter) => ({ ...parameter })),
    asyncMarker: "sync",
    sourceAsyncMarker: "sync",
    emittedType: null,
  });
  for (const parameter of parameters) {
    const flags = {
      isRequired: false,
      isCovariant: false,
      isCovariantByClass: false,
      hasDeclaredInitializer: false,
    };
    Object.assign(parameter, { ...flags, initializer: null, annotations: [] });
  }
  const marks = { offset, endOffset, asyncMarker, sourceAsyncMarker };
  const signature = { positional: parameters, requiredCount: parameters.length, returnType, emittedType };
  return b.node("FunctionNode", { ...marks, ...signature, body });
}

/** An async function never throws at its caller: an error of the advice fails its future too. */
function failingLater(result: Statement, value: DartType | null, b: Builder): Statement {
  const failed = (...cause: Variable[]): Expression =>
    b.call("dart:async#Future.error", cause, { types: [value ?? b.types.dynamic] });
  return b.tryCatch(result, (error, stackTrace) => b.return(failed(error, stackTrace)));
}
