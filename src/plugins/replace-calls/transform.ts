import { BuildError } from "../../api.ts";
import type { Builder, Constant, Expression, Node, Program, Reference, Visitor } from "../../kernel/index.ts";
import type { ReplaceCallsOptions } from "./index.ts";
import { type Callable, checkOriginal, checkReplacement, findCallable, isMethod } from "./signatures.ts";

type Call = Node<"StaticInvocation" | "ConstructorInvocation" | "InstanceInvocation">;

export function replaceInProgram(program: Program, options: ReplaceCallsOptions): void {
  const from = findCallable(program, options.from);
  const to = options.to === null ? null : findCallable(program, options.to);
  checkOriginal(from);
  checkReplacement(from, to);

  const replaced = new Map<Reference, boolean>([[from.reference, true]]);
  /** A call on a subtype names its override, which may take more than `from` does. */
  function isReplaced(target: Reference): boolean {
    if (!isMethod(from) || target.name !== from.name) return target === from.reference;
    if (!replaced.has(target)) {
      const method = target.declaration;
      const overrides =
        method?.kind === "Procedure" &&
        isMethod(method) &&
        method.nameLibrary === from.nameLibrary &&
        method.enclosingClass?.isSubtypeOf(from.reference.owner as Reference) === true;
      if (overrides) checkReplacement(method, to);
      replaced.set(target, overrides);
    }
    return replaced.get(target) === true;
  }

  function call(node: Call, b: Builder): Expression | undefined {
    if (!isReplaced(node.target)) return undefined;
    const args = node.arguments;
    const positional = "receiver" in node ? [node.receiver, ...args.positional] : args.positional;
    if (to) return b.call(to, { ...args, positional });
    const hasReceiver = isMethod(from) || from.function.positional[0]?.name === "#this";
    const kept = options.dropArguments
      ? positional.slice(0, hasReceiver ? 1 : 0)
      : [...positional, ...args.named.map(({ value }) => value)];
    return b.blockExpression(kept, null);
  }

  /** One inside a const object stays: other libraries hold the same object, and must find it identical. */
  function tearOff(constant: Constant): Constant | undefined {
    if (constant.kind === "InstantiationConstant") {
      const inner = tearOff(constant.tearOff);
      return inner && { ...constant, tearOff: inner };
    }
    if (!("target" in constant) || constant.target !== from.reference) return undefined;
    return program.builder.constants.tearOff(to ?? doNothing(program, from));
  }

  const before = program.changeCount;
  const visitor: Visitor = {
    StaticInvocation: call,
    ConstructorInvocation: call,
    InstanceInvocation: call,
    ConstantExpression(node) {
      const constant = tearOff(node.constant);
      return constant && { ...node, constant };
    },
  };
  // The replacement may call the original.
  for (const member of program.members(options.library)) if (member !== to) member.transform(visitor);
  if (program.changeCount > before || program.isIncremental) return;
  const where = options.library === undefined ? "the program" : JSON.stringify(options.library);
  throw new BuildError({
    code: "transform-no-match",
    message: `replace-calls: there is no call of ${options.from} in ${where}.`,
    hint:
      program.libraries(options.library).length === 0
        ? 'No library matches "library".'
        : "Correct the pattern, or remove the plugin.",
  });
}

/** What a tear-off of a removed function becomes. There is one for the whole program, so that all are equal. */
function doNothing(program: Program, original: Callable): Callable {
  const uri = `dart-build:replace-calls/${encodeURIComponent(String(original))}`;
  const known = program.findLibrary(uri);
  if (known?.isEditable && known.procedures[0]) return known.procedures[0];
  const b = program.builder;
  const procedure = program.addLibrary(uri).addProcedure({ name: "removed", body: () => [] });
  const { typeParameters, positional, named, requiredCount, returnType } = original.function;
  const signature = { typeParameters, positional, named, requiredCount, returnType };
  procedure.function = b.clone(b.node("FunctionNode", { ...signature, body: b.block([]) }));
  return procedure;
}
