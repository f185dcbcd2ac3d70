/**
 * Rules for what the front end proved and the VM then takes on trust. An edit of a test or an assignment can undo the
 * proof far from where it is used, so each member is proved again. What cannot be proved is checked at run time.
 */
import { create } from "../builders/create.ts";
import { constantOf } from "../model/annotations.ts";
import type { FunctionNode } from "../model/function.ts";
import { acceptsNull } from "../model/type-algebra.ts";
import { printType } from "../print/printer.ts";
import type { DartType, Expression, Member, Statement, Variable } from "../schema/nodes.ts";
import type { Inspector } from "../traverse/visitor.ts";
import type { Checker, Site } from "./checker.ts";
import { Claims } from "./claims.ts";
import { Flow, type FlowListener } from "./flow.ts";
import { resultType } from "./functions.ts";
import { checkedCast, replaceChild } from "./repairs.ts";
import { checkReads } from "./web.ts";

export function assumptionRules(check: Checker): Inspector {
  let claims = new Claims(check.typing);
  const reassigned = new Set<Variable>();
  /** The final variables that have their value from the start. */
  const settled = new Set<Variable>();
  const temporaries: Variable[] = [];
  /** Set by a function that does not plainly end by giving its result, and by a cast that no claim covers. */
  let needsFlow = false;

  function claim(value: Expression, type: DartType): void {
    const subject = claims.subjectOf(value, true);
    if (subject) claims.claim(subject, type);
    else needsFlow = true;
  }

  return {
    VariableGet(node) {
      if (node.promotedType) claim(node, node.promotedType);
    },
    AsExpression({ isUnchecked, operand, type }) {
      if (isUnchecked) claim(operand, type);
    },
    VariableSet({ variable }, _, at) {
      reassigned.add(variable);
      // The compiler reads a final variable that a closure holds just once.
      if (settled.has(variable))
        check.repairable(at, `It assigns to the final "${variable.name}".`, () =>
          Object.assign(variable, { isFinal: false }),
        );
    },
    Variable(node, _, { parent }) {
      const isLocal = parent?.kind === "VariableDeclaration" || parent?.kind === "ForStatement";
      if (isLocal && !node.initializer && !node.isLate && !acceptsNull(node.type)) claims.claimAssigned(node);
      if (node.isFinal && (node.initializer || !isLocal)) settled.add(node);
      if (node.initializer && (node.name === "" || node.isSynthesized)) temporaries.push(node);
    },
    FunctionNode(node, _, { parent }) {
      needsFlow ||= parent?.kind !== "Constructor" && needsResult(node) && !endsWithReturn(node.body);
    },
    Member(member) {
      if (needsFlow || !claims.isEmpty) {
        if (!claims.isEmpty) for (const variable of temporaries.reverse()) claims.claimCopy(variable);
        new Flow(member, claims, reassigned, listenerFor(check, member)).run();
        claims = new Claims(check.typing);
      }
      reassigned.clear();
      settled.clear();
      temporaries.length = 0;
      needsFlow = false;
    },
  };
}

function listenerFor(check: Checker, member: Member): FlowListener {
  const { program } = member.reference;
  const at = ({ offset }: { offset: number }): Site => ({
    member,
    class: member.enclosingClass,
    location: program.location(member.fileUri, offset) ?? member.location,
  });
  return {
    unproven(node, parent) {
      const type = node.kind === "AsExpression" ? node.type : (node.promotedType as DartType);
      const repair = (): void => {
        if (node.kind === "AsExpression") node.isUnchecked = false;
        else replaceChild(parent, node, checkedCast({ ...node, promotedType: null }, type));
      };
      check.repairable(at(node), `No test shows that a value is ${printType(type)}.`, repair, {
        isFlow: true,
      });
    },
    unassigned(node, parent) {
      const { variable } = node;
      // dart2wasm reads the variables of a `try` like this, only to keep them.
      if (program.backend === "dart2wasm" && parent.kind === "ExpressionStatement") return;
      const repair = (): void => {
        if (program.backend === "vm") Object.assign(variable, { isLate: true, isFinal: false });
        else checkReads(variable, member);
      };
      check.repairable(at(node), `"${variable.name}" may be read before it is assigned.`, repair, {
        isFlow: true,
      });
    },
    ends(node) {
      const { body } = node;
      if (!body || !needsResult(node) || (member.kind === "Constructor" && member.function === node)) return;
      const message = `A function can end without returning ${printType(resultType(node) as DartType)}.`;
      if (plainlyEnds(body))
        return check.fault(at(node), message, "End it with b.return(value) or b.throw(error).");
      const repair = (): void => {
        const b = program.builder.at(node);
        const error = b.new("dart:core#StateError", ["A function ended without a result."]);
        node.body = create("Block", { statements: [body, b.statement(b.throw(error))] });
      };
      check.repairable(at(node), message, repair, { isFlow: true });
    },
  };
}

function needsResult(node: FunctionNode): boolean {
  const result = resultType(node);
  return !!result && !acceptsNull(result);
}

const endsWithReturn = (node: Statement | null | undefined): boolean =>
  node?.kind === "Block"
    ? endsWithReturn(node.statements.at(-1))
    : node === null || node?.kind === "ReturnStatement";

/**
 * Whether control certainly reaches the end of a statement that it seems to reach. It may not where the front end
 * knew that the cases of a pattern cover every value, or where a transform wrapped the `true` of an endless loop.
 */
function plainlyEnds(statement: Statement | undefined): boolean {
  switch (statement?.kind) {
    case "Block":
      return statement.statements.every(plainlyEnds);
    case "IfStatement":
      return (
        !hidesConstant(statement.condition) && [statement.whenTrue, statement.whenFalse].some(plainlyEnds)
      );
    case "WhileStatement":
    case "ForStatement":
      return !!statement.condition && !hidesConstant(statement.condition);
    case "TryFinally":
      return plainlyEnds(statement.body) && plainlyEnds(statement.finalizer);
    case "TryCatch":
      return [statement, ...statement.catches].some(({ body }) => plainlyEnds(body));
    case "ExpressionStatement":
      return statement.expression.kind !== "Throw" && statement.expression.kind !== "Rethrow";
    default:
      return ["EmptyStatement", "VariableDeclaration", "FunctionDeclaration", "AssertStatement"].includes(
        statement?.kind ?? "",
      );
  }
}

function hidesConstant(condition: Expression): boolean {
  if (condition.kind === "StaticInvocation") return condition.arguments.positional.some(hidesConstant);
  if (condition.kind === "BlockExpression") return hidesConstant(condition.value);
  if (condition.kind === "Let")
    return [condition.variable.initializer ?? condition.body, condition.body].some(hidesConstant);
  return condition.kind === "BoolLiteral" || constantOf(condition)?.kind === "BoolConstant";
}
