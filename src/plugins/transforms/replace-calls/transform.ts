import {
  type Builder,
  type Constant,
  type Context,
  type Expression,
  type Member,
  type Node,
  type Program,
  type Reference,
  upperBound,
  type Variable,
  type Visitor,
} from "../../../kernel/index.ts";
import { constructorBehind, editUsers, hoistedIn, loweredTearOffOf } from "../../../kernel/internal.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { withDefaults } from "./defaults.ts";
import type { ReplaceCallsOptions } from "./index.ts";
import { Original } from "./original.ts";
import { type Callable, findReplacement, heldType, isCallable } from "./signatures.ts";
import { type Call, isWritten } from "./written.ts";

/** One use of the original that has this index in `from`, as a call or as a value. */
type Use = readonly [index: number, isValue: boolean];

const FOLDING =
  " If it is only called in conditions, give it a body in braces: dart2wasm deletes those that it can work out.";

export function replaceInProgram(program: Program, options: ReplaceCallsOptions): void {
  const to = options.to === null ? null : findReplacement(program, options.to);
  const originals = [...new Set([options.from].flat())].flatMap((path) => {
    try {
      return new Original(program, path, to);
    } catch (error) {
      if (options.optional && error instanceof BuildError && error.code === "kernel-not-found") return [];
      throw error;
    }
  });
  if (originals.length === 0) return;

  let met: Use[] = [];
  const visitor = replacing(originals, to, options.dropArguments === true, (original, isValue) =>
    met.push([originals.indexOf(original), isValue]),
  );
  const tearOffs = originals.flatMap(({ member }) => {
    const lowered = member.kind === "Constructor" || isFactory(member) ? loweredTearOffOf(member) : undefined;
    return lowered ? { name: lowered.name, mayBe: (reference: Reference) => reference === lowered } : [];
  });
  const uses = editUsers(program, options.library ?? "**", [...originals, ...tearOffs], (member) => {
    met = [];
    // The replacement may call the original. On the web, so does the function that stands for its tear-off.
    if (member !== to && !constructorBehind(member.reference)) member.transform(visitor);
    return met;
  });

  for (const [index, original] of originals.entries()) {
    const own = uses.filter(([used]) => used === index);
    // A library that was not redone may need the function that stands in for a tear-off.
    if (own.some(([, isValue]) => isValue)) original.tearOff();
    if (own.length > 0) continue;
    const where = options.library === undefined ? "the program" : JSON.stringify(options.library);
    program.unmatched({
      severity: uses.length === 0 ? "error" : "warning",
      message: `There is no call of ${original.path} in ${where}.`,
      hint:
        program.libraries(options.library).length === 0
          ? 'No library matches "library".'
          : `Correct the name, or remove it.${program.backend === "dart2wasm" ? FOLDING : ""}`,
    });
  }
}

function replacing(
  originals: readonly Original[],
  to: Callable | null,
  dropArguments: boolean,
  note: (original: Original, isValue: boolean) => void,
): Visitor {
  /** The front end's temporaries that held the arguments of calls which are gone. */
  const dropped = new WeakSet<Variable>();
  /** Reads of a variable that are part of a call. */
  const callees = new WeakSet<Expression>();

  function call(node: Call, b: Builder, at: Context): Expression | undefined {
    const callee = node.kind === "FunctionInvocation" ? heldBy(node.receiver) : node;
    if (!callee) return undefined;
    const receiver = "receiver" in callee ? callee.receiver : undefined;
    for (const original of originals) {
      const called = original.calledBy(callee.target, receiver, b);
      if (!called || isCallable(called) !== (callee === node) || !isWritten(node, b, at)) continue;
      note(original, false);
      const receivers = receiver ? [receiver] : [];
      if (!to) return remove(node, [...receivers, ...extensionReceiver(node, callee.target)], b);
      const args = withDefaults(node.arguments, called, to, b);
      const ofClass =
        receiver && "functionType" in node ? original.classTypes(called, receiver, node.functionType, b) : [];
      return b.call(to, {
        ...args,
        types: [...ofClass, ...args.types],
        positional: [...receivers, ...args.positional],
      });
    }
    return undefined;
  }

  function remove({ arguments: args }: Call, receivers: readonly Expression[], b: Builder): Expression {
    const rest = [...args.positional, ...args.named.map(({ value }) => value)].filter(
      (value) => !receivers.includes(value),
    );
    if (!dropArguments) return b.blockExpression([...receivers, ...rest], null);
    if (rest.some((value) => isEvaluatedAhead(value, b))) throw cannotDrop(b);
    for (const value of rest) if (value.kind === "VariableGet") dropped.add(value.variable);
    return b.blockExpression(receivers, null);
  }

  /** A tear-off inside a const object stays: other libraries hold the same object, and must find it identical. */
  function tearOff(constant: Constant): Constant | undefined {
    if (constant.kind === "InstantiationConstant") {
      const inner = tearOff(constant.tearOff);
      return inner && { ...constant, tearOff: inner };
    }
    const target = "target" in constant && (constructorBehind(constant.target) ?? constant.target);
    return valueFor(originals.find(({ member }) => member.reference === target));
  }

  function valueFor(original: Original | undefined): Constant | undefined {
    if (original) note(original, true);
    return original?.tearOff();
  }

  return {
    StaticInvocation: call,
    ConstructorInvocation: call,
    InstanceInvocation: call,
    InstanceGetterInvocation(node, b, at) {
      // dart2js has this one node where the others have a call of what a getter gives.
      const { arguments: args, functionType } = node;
      const held = b.node("InstanceGet", { ...node, resultType: functionType });
      return call(b.node("FunctionInvocation", { receiver: held, arguments: args, functionType }), b, at);
    },
    FunctionInvocation: {
      enter({ receiver }) {
        const callee = heldBy(receiver);
        if (callee) callees.add(callee);
      },
      exit: call,
    },
    ConstantExpression(node) {
      const constant = tearOff(node.constant);
      return constant && { ...node, constant };
    },
    StaticGet(node, b) {
      const original = callees.has(node)
        ? undefined
        : originals.find((each) => each.calledBy(node.target, undefined, b));
      const held = original && upperBound(heldType(original.member));
      // Code tests a variable that may be null, so that one must keep its value.
      const constant = held?.kind === "FunctionType" && held.nullability !== "nullable" && valueFor(original);
      return constant ? b.constant(constant) : undefined;
    },
    Let({ variable, body }, b) {
      let isUsed = !dropped.has(variable);
      if (isUsed) return undefined;
      b.visit(body, {
        VariableGet(read) {
          isUsed ||= read.variable === variable;
        },
      });
      return isUsed ? undefined : body;
    },
  };
}

const isFactory = (member: Member): boolean =>
  member.kind === "Procedure" && member.procedureKind === "factory";

/** dart2wasm has moved an `await`, and all that comes before it, out of the call. */
function isEvaluatedAhead(argument: Expression, b: Builder): boolean {
  let isAhead = false;
  b.visit(argument, {
    VariableGet(read) {
      isAhead ||= hoistedIn(read) !== undefined;
    },
  });
  return isAhead;
}

function cannotDrop(b: Builder): BuildError {
  return new BuildError({
    code: "transform-unsupported",
    message: `replace-calls: the arguments of a call cannot be dropped, because ${b.program.backend} evaluates them before it, on account of an await.`,
    hint: 'Await in a statement of its own, or leave "dropArguments" out.',
  });
}

/** The read of a variable or getter that a called value comes from: `f`, `f!`, or the temporary of `f?.call`. */
function heldBy(value: Expression): Node<"StaticGet" | "InstanceGet"> | undefined {
  if (value.kind === "StaticGet" || value.kind === "InstanceGet") return value;
  if (value.kind === "NullCheck" || (value.kind === "AsExpression" && value.isCovarianceCheck))
    return heldBy(value.operand);
  const source = value.kind === "VariableGet" && value.variable.isSynthesized && value.variable.initializer;
  // With an instance member, the receiver would be evaluated twice.
  return source && source.kind === "StaticGet" ? source : undefined;
}

/** The front end makes the receiver of an extension's method its first argument. */
function extensionReceiver({ arguments: args }: Call, target: Reference): Expression[] {
  const callee = target.declaration;
  return callee?.kind === "Procedure" && callee.function.positional[0]?.name === "#this"
    ? args.positional.slice(0, 1)
    : [];
}
