/** Rules for the expressions and statements that name no member. */
import { printType } from "../print/printer.ts";
import type { Expression, Node } from "../schema/nodes.ts";
import type { Context, Inspector } from "../traverse/visitor.ts";
import { expectType } from "./assignable.ts";
import type { Checker } from "./checker.ts";
import { recordFields } from "./values.ts";

const BLOCKS = new Set(["Block", "BlockExpression", "AssertBlock"]);

export function bodyRules(check: Checker): Inspector {
  const { typing } = check;
  const { bool, object } = typing.types;

  function isBool<Key extends string>(at: Context, node: Record<Key, Expression | null>, key: Key): void {
    expectType(check, at, node, key, bool, () => "A condition");
  }

  const condition = (node: { condition: Expression | null }, _: unknown, at: Context): void =>
    isBool(at, node, "condition");

  function inBlock(
    { variable }: Node<"VariableDeclaration" | "FunctionDeclaration">,
    _: unknown,
    at: Context,
  ): void {
    if (!BLOCKS.has(at.parent?.kind ?? ""))
      check.fault(at, `"${variable.name}" is declared outside a block.`, "Wrap it in b.block().");
  }

  function bound({ kind, variable }: Node<"Let" | "LocalInitializer">, _: unknown, at: Context): void {
    if (!variable.initializer || variable.isLate)
      check.fault(at, `The variable of a ${kind} is late, or has no value.`, "Use b.let().");
  }

  function deferred(
    { dependency }: Node<"LoadLibrary" | "CheckLibraryIsLoaded">,
    _: unknown,
    at: Context,
  ): void {
    if (!dependency.isDeferred)
      check.fault(at, `It loads ${dependency.target}, whose import is not deferred.`, "Remove the load too.");
  }

  function recordGet(node: Node<"RecordIndexGet" | "RecordNameGet">, _: unknown, at: Context): void {
    const { recordType: type } = node;
    if (type.kind !== "RecordType") return;
    expectType(check, at, node, "receiver", typing.nonNull(type), () => "A record that is read");
    const has =
      node.kind === "RecordIndexGet"
        ? node.index < type.positional.length
        : type.named.some(({ name }) => name === node.name);
    if (!has) check.fault(at, `It reads a field that ${printType(type)} lacks.`, "Read another field.");
  }

  return {
    ThisExpression(_, __, at) {
      const { member, ancestors } = at;
      if (!member || (member.kind !== "Constructor" && member.isStatic)) {
        const hint = "Check member.isStatic first. An extension's receiver is its first parameter.";
        return check.fault(at, "It uses `this`, but is static.", hint);
      }
      const isEarly =
        member.kind === "Field"
          ? !member.isLate
          : member.kind === "Constructor" && !ancestors.includes(member.function);
      if (isEarly)
        check.fault(at, "It uses `this` in an initializer.", "Use it in the body, or make the field late.");
    },
    Rethrow(_, __, at) {
      const boundary = at.ancestors.findLast(
        (node) =>
          node.kind === "Catch" || node.kind === "FunctionNode" || (node.kind === "Variable" && node.isLate),
      );
      if (boundary?.kind !== "Catch")
        check.fault(at, "It rethrows outside a catch clause.", "Use b.throw(error).");
    },
    VariableDeclaration: inBlock,
    FunctionDeclaration: inBlock,
    Let: bound,
    LocalInitializer: bound,
    Variable(node, _, at) {
      const { name, type } = node;
      // The rules for functions check a parameter's default.
      if (at.parent?.kind !== "FunctionNode")
        expectType(check, at, node, "initializer", type, () => `The value of "${name}"`);
    },
    VariableSet(node, _, at) {
      const { variable } = node;
      expectType(check, at, node, "value", variable.type, () => `The value of "${variable.name}"`);
      if (variable.isConst)
        check.fault(at, `It assigns to the const "${variable.name}".`, "Declare a variable.");
    },
    IfStatement: condition,
    WhileStatement: condition,
    DoStatement: condition,
    ForStatement: condition,
    AssertStatement: condition,
    ConditionalExpression(node, b, at) {
      condition(node, b, at);
      for (const key of ["whenTrue", "whenFalse"] as const)
        if (node.type) expectType(check, at, node, key, node.type, () => "A branch of a conditional");
    },
    Not: (node, _, at) => isBool(at, node, "operand"),
    LogicalExpression(node, _, at) {
      isBool(at, node, "left");
      isBool(at, node, "right");
    },
    SwitchStatement(node, _, at) {
      const { type, cases } = node;
      if (type) expectType(check, at, node, "expression", type, () => "The value of a switch");
      if (node.isExhaustive && !cases.some(({ isDefault }) => isDefault) && !typing.isCovered(node, at.class))
        check.repairable(at, "A switch lacks a case.", () => Object.assign(node, { isExhaustive: false }));
      if (
        cases.some(({ isDefault, values }, index) =>
          isDefault ? index < cases.length - 1 : values.length === 0,
        )
      )
        check.fault(at, "A switch has a case without values, or a default that is not last.", "Remove it.");
    },
    Catch({ guard, exception, stackTrace }, _, at) {
      const caught = typing.isSubtype(object, guard) ? object : typing.nonNull(guard);
      for (const [variable, type] of [
        [exception, caught],
        [stackTrace, typing.types.platform("dart:core", "StackTrace")],
      ] as const) {
        if (!variable || typing.isSubtype(type, variable.type)) continue;
        const message = `A catch variable is ${printType(variable.type)}, but is given a ${printType(type)}.`;
        check.fault(at, message, "Give it the type that is caught.");
      }
    },
    ListLiteral(node, _, at) {
      check.notConst(at, node);
      for (const index of node.elements.keys())
        expectType(check, at, node.elements, index, node.elementType, () => "An element of a list");
    },
    MapLiteral(node, _, at) {
      check.notConst(at, node);
      for (const entry of node.entries) {
        expectType(check, at, entry, "key", node.keyType, () => "A key of a map");
        expectType(check, at, entry, "value", node.valueType, () => "A value of a map");
      }
    },
    RecordLiteral(node, _, at) {
      check.notConst(at, node);
      const role = (): string => "A field of a record";
      for (const [index, type] of recordFields(check, at, node).entries()) {
        const named = node.named[index - node.positional.length];
        if (named) expectType(check, at, named, "value", type, role);
        else expectType(check, at, node.positional, index, type, role);
      }
    },
    LoadLibrary: deferred,
    CheckLibraryIsLoaded: deferred,
    RecordIndexGet: recordGet,
    RecordNameGet: recordGet,
  };
}
