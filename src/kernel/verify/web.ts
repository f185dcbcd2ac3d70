/** Rules for the nodes that only the compilers for the web accept, and for those that they alone do not. */
import { create } from "../builders/create.ts";
import { needsLiterals } from "../model/lowerings.ts";
import { acceptsNull } from "../model/type-algebra.ts";
import type { Member, Node, Variable } from "../schema/nodes.ts";
import { categories } from "../schema/schema.ts";
import { nullable } from "../traverse/clone.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectType } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { checkedCast } from "./repairs.ts";

export function webRules(check: Checker): Inspector {
  const { typing } = check;
  const { backend } = typing;
  if (backend === "vm") return {};

  function late(node: Node<"Field" | "Variable">, _: unknown, at: Context): void {
    // A static field's initializer runs on first use anyway.
    if (!node.isLate || (node.kind === "Field" && node.isStatic && node.initializer)) return;
    check.fault(
      at,
      `${backend} cannot compile the late "${node.name}"; its front end lowers each that the source has.`,
      "Give it a nullable type, and set it where it is first read.",
    );
  }

  /** Only code with a compile error has the other kinds of access, and dart2wasm takes it for unreachable. */
  function access(use: { access: string; kind: string }, _: unknown, at: Context): void {
    if (use.access !== "inapplicable" && use.access !== "nullable") return;
    const access = use.kind === "FunctionInvocation" ? "function" : "instance";
    check.repairable(at, `A use is marked as ${use.access}.`, () => Object.assign(use, { access }));
  }

  /** They are those of the class's own supertype. The VM passes over any others, and dart2wasm counts them. */
  function delegation(
    { arguments: args }: Node<"SuperInitializer" | "RedirectingInitializer">,
    _: unknown,
    at: Context,
  ): void {
    if (args.types.length > 0)
      check.repairable(at, "An initializer passes type arguments.", () => Object.assign(args, { types: [] }));
  }

  const shared: Inspector = {
    SuperInitializer: delegation,
    RedirectingInitializer: delegation,
    InstanceGet: access,
    InstanceSet: access,
    InstanceTearOff: access,
    InstanceInvocation: access,
    FunctionInvocation: access,
    Field: late,
    Variable: late,
    ConstructorTearOffConstant: ({ target }, _, at) =>
      check.fault(at, `${backend} cannot tear off ${target}.`, "Use b.tearOff(), or else b.closure()."),
    Member(node, _, at) {
      // Those that the source has are for JavaScript interop. They are in the unedited program too, and so do not count.
      if (node.kind !== "Field" && node.isExternal && node.library.isEditable)
        check.fault(at, `It is external, and ${backend} has no code for it.`, "Give it a body.");
    },
    LibraryDependency({ isDeferred, prefix }, _, at) {
      if (isDeferred && !prefix) check.fault(at, "A deferred import has no prefix.", "Give it one.");
    },
    SetLiteral(node, _, at) {
      check.notConst(at, node);
      for (const index of node.elements.keys())
        expectType(check, at, node.elements, index, node.elementType, () => "An element of a set");
    },
  };
  return { ...shared, ...(backend === "dart2js" ? dart2jsRules(check) : dart2wasmRules(check)) };
}

function dart2jsRules(check: Checker): Inspector {
  const { types } = check.typing;

  function literals(node: Node<"StaticInvocation" | "ConstructorInvocation">, _: unknown, at: Context): void {
    if (!needsLiterals(node, at.member)) return;
    const { positional } = node.arguments;
    const names = positional.flatMap((value) => (value.kind === "MapLiteral" ? value.entries : []));
    const isLiteral = ({ kind }: Node): boolean => /Literal$|^ConstantExpression$/.test(kind);
    if (![...positional, ...names.map(({ key }) => key)].every(isLiteral))
      check.fault(
        at,
        `dart2js needs literals as the arguments of ${node.target}.`,
        "Leave them as they were.",
      );
  }

  function jumps(at: Context, isTarget: (node: Node) => boolean): void {
    const boundary = at.ancestors.findLast((node) => isTarget(node) || node.kind === "BlockExpression");
    if (boundary?.kind === "BlockExpression")
      check.fault(
        at,
        "dart2js cannot compile a jump out of an expression.",
        "Jump in a statement of its own.",
      );
  }

  return {
    ReturnStatement: (_, __, at) => jumps(at, ({ kind }) => kind === "FunctionNode"),
    BreakStatement: ({ target }, _, at) => jumps(at, (node) => node === target),
    ContinueSwitchStatement: ({ target }, _, at) =>
      jumps(at, (node) => node.kind === "SwitchStatement" && node.cases.includes(target)),
    StaticInvocation: literals,
    ConstructorInvocation: literals,
    ForInStatement(node, b, at) {
      const { isAsync, variable } = node;
      const early = (use: { variable: Variable }): void => {
        if (use.variable === variable)
          check.fault(at, `It uses "${variable.name}" before its loop starts.`, "Use it in the body.");
      };
      b.visit(node.iterable, { VariableGet: early, VariableSet: early });
      const source = isAsync
        ? types.platform("dart:async", "Stream", variable.type)
        : types.platform("dart:core", "Iterable", variable.type);
      expectType(check, at, node, "iterable", source, () => "What a loop runs over");
      if (isAsync && !at.function?.asyncMarker.startsWith("async"))
        check.fault(
          at,
          "It awaits in a function that is not async.",
          "Check context.function.asyncMarker first.",
        );
    },
  };
}

function dart2wasmRules(check: Checker): Inspector {
  /** Such code is moved ahead of its statement when the program is written. These statements would run it again, or not at all. */
  function suspends(node: Node, _: unknown, at: Context): void {
    if (!at.function || at.function.asyncMarker === "sync") return;
    const path = at.ancestors.slice(at.ancestors.lastIndexOf(at.function));
    const isStuck = path.some(
      ({ kind }, index) =>
        /^(While|Do|For|Assert)Statement$/.test(kind) &&
        !Object.hasOwn(categories.Statement, (path[index + 1] ?? node).kind),
    );
    if (!isStuck) return;
    check.fault(
      at,
      "dart2wasm cannot await, yield or try in the head of a loop, or in an assertion.",
      "Do that in a statement of its own.",
    );
  }

  return {
    AwaitExpression: suspends,
    YieldStatement: suspends,
    TryCatch: suspends,
    TryFinally: suspends,
    Procedure({ stubKind, stubTarget }, _, at) {
      if (!stubTarget && (stubKind === "abstractForwarder" || stubKind === "concreteForwarder"))
        check.fault(at, "It is marked as a forwarder, but has no stubTarget.", 'Set stubKind to "regular".');
    },
    FunctionNode({ asyncMarker }, _, at) {
      if (asyncMarker !== "async*") return;
      check.fault(
        at,
        "dart2wasm cannot compile an async* function; its front end lowers each that the source has.",
        "Write that function in Dart, and call it.",
      );
    },
  };
}

/** Makes each read of a variable fail if it has not been assigned to, as `late` would on the VM. */
export function checkReads(variable: Variable, member: Member): void {
  const { type } = variable;
  if (acceptsNull(type)) return;
  Object.assign(variable, { type: nullable(type), isFinal: false });
  member.transform({
    VariableGet: (read) =>
      read.variable === variable
        ? checkedCast(create("VariableGet", { offset: read.offset, variable }), read.promotedType ?? type)
        : undefined,
  });
}
