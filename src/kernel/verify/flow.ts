/** Follows control through one member, to find the claims that do not hold where they are made. */
import type { FunctionNode } from "../model/function.ts";
import type { Expression, Member, Node, Variable } from "../schema/nodes.ts";
import { kindsOf } from "../schema/schema.ts";
import { type Claims, cacheIn, type Facts, UNREACHABLE } from "./claims.ts";
import { type Branches, childrenOf, FlowState, without } from "./flow-state.ts";

export interface FlowListener {
  /** A variable is read as a narrower type, or a value is cast without a check, and no test shows that it is one. */
  unproven(node: Node<"VariableGet" | "AsExpression">, parent: Node): void;
  unassigned(node: Node<"VariableGet">, parent: Node): void;
  /** Control can reach the end of the function's body. */
  ends(node: FunctionNode): void;
}

/** The kinds that call or read a member, which may be declared never to return. */
const CALLS = new Set<string>(kindsOf("Expression").filter((kind) => /(Invocation|Get)$/.test(kind)));

export class Flow extends FlowState {
  /** What holds at the breaks that have been met, by their label. */
  readonly #breaks = new Map<Node, Facts>();

  /** @param reassigned The variables that some node of the member assigns to. */
  constructor(
    member: Member,
    claims: Claims,
    readonly reassigned: ReadonlySet<Variable>,
    readonly listener: FlowListener,
  ) {
    super(member, claims);
  }

  run(): void {
    const { member } = this;
    if (member.kind === "Field") this.#children(member);
    else {
      if (member.kind === "Constructor") for (const node of member.initializers) this.#visit(node, member);
      this.#body(member.function);
    }
  }

  #children(node: Node): void {
    for (const child of childrenOf(node)) this.#visit(child, node);
  }

  #body(node: FunctionNode): void {
    if (!node.body) return;
    for (const parameter of node.parameters) this.declare(parameter);
    this.#visit(node.body, node);
    if (this.facts !== UNREACHABLE) this.listener.ends(node);
  }

  #visit(node: Node, parent: Node): void {
    switch (node.kind) {
      case "VariableGet":
        this.#read(node, parent);
        return;
      case "VariableSet":
        this.#visit(node.value, node);
        this.assign(node.variable, node.value);
        return;
      case "Variable":
        this.#define(node);
        return;
      case "FunctionNode":
        this.later(node, () => this.#body(node));
        return;
      case "AsExpression":
        this.#visit(node.operand, node);
        if (node.isUnchecked && !this.holds(node.operand, node.type)) this.listener.unproven(node, parent);
        this.facts = this.learn(node.operand, node.type);
        return;
      case "NullCheck":
        this.#visit(node.operand, node);
        this.facts = this.learn(node.operand, this.claims.typing.types.object);
        return;
      case "LogicalExpression":
      case "ConditionalExpression": {
        const [yes, no] = this.#test(node, parent);
        this.facts = yes & no;
        return;
      }
      case "IfStatement": {
        const [yes, no] = this.#test(node.condition, node);
        this.facts = this.#from(yes, node.whenTrue, node) & this.#from(no, node.whenFalse, node);
        return;
      }
      case "WhileStatement":
      case "DoStatement":
      case "ForStatement":
        this.#loop(node);
        return;
      case "ForInStatement": {
        this.#visit(node.iterable, node);
        this.forget(node);
        const skipped = this.facts;
        this.declare(node.variable);
        this.#visit(node.body, node);
        this.facts = skipped;
        return;
      }
      case "LabeledStatement":
        this.#breaks.set(node, UNREACHABLE);
        this.#visit(node.body, node);
        this.facts &= this.#breaks.get(node) as Facts;
        this.#breaks.delete(node);
        return;
      case "BreakStatement":
        this.#breaks.set(node.target, (this.#breaks.get(node.target) ?? UNREACHABLE) & this.facts);
        this.facts = UNREACHABLE;
        return;
      case "SwitchStatement":
        this.#switch(node);
        return;
      case "TryCatch":
      case "TryFinally":
        this.#try(node);
        return;
      case "AssertStatement":
      case "AssertBlock": {
        const skipped = this.facts;
        if (node.kind === "AssertBlock") this.#children(node);
        else {
          const [yes, no] = this.#test(node.condition, node);
          if (node.message) this.#from(no, node.message, node);
          this.facts = yes;
        }
        this.facts &= skipped;
        return;
      }
      case "ReturnStatement":
      case "ContinueSwitchStatement":
      case "Throw":
      case "Rethrow":
        this.#children(node);
        this.facts = UNREACHABLE;
        return;
      default:
        this.#children(node);
        if (CALLS.has(node.kind) && this.isNever(node as Expression)) this.facts = UNREACHABLE;
    }
  }

  #from(facts: Facts, node: Node, parent: Node): Facts {
    this.facts = facts;
    this.#visit(node, parent);
    return this.facts;
  }

  #testFrom(facts: Facts, node: Expression, parent: Node): Branches {
    this.facts = facts;
    return this.#test(node, parent);
  }

  #test(node: Expression, parent: Node): Branches {
    const { typing } = this.claims;
    switch (node.kind) {
      case "Not": {
        const [yes, no] = this.#test(node.operand, node);
        return [no, yes];
      }
      case "LogicalExpression": {
        const [yes, no] = this.#test(node.left, node);
        const isAnd = node.operator === "&&";
        const [bothYes, bothNo] = this.#testFrom(isAnd ? yes : no, node.right, node);
        return isAnd ? [bothYes, no & bothNo] : [yes & bothYes, bothNo];
      }
      case "ConditionalExpression": {
        const fill = cacheIn(node);
        if (fill) {
          const facts = this.facts & this.#from(this.facts, fill.value, fill);
          this.facts = facts;
          return [facts, facts];
        }
        const [yes, no] = this.#test(node.condition, node);
        const [first, second] = [
          this.#testFrom(yes, node.whenTrue, node),
          this.#testFrom(no, node.whenFalse, node),
        ];
        return [first[0] & second[0], first[1] & second[1]];
      }
      case "Let":
        this.#define(node.variable);
        return this.#test(node.body, node);
      case "BlockExpression":
        for (const statement of node.statements) this.#visit(statement, node);
        return this.#test(node.value, node);
      case "EqualsNull": {
        this.#visit(node.operand, node);
        const canBeNull = !typing.isSubtype(this.typeOf(node.operand), typing.types.object);
        return [canBeNull ? this.facts : UNREACHABLE, this.learn(node.operand, typing.types.object)];
      }
      case "IsExpression": {
        this.#visit(node.operand, node);
        const actual = this.typeOf(node.operand);
        const isNever = actual.kind === "NullType" && typing.isSubtype(node.type, typing.types.object);
        const yes = isNever ? UNREACHABLE : this.learn(node.operand, node.type);
        if (typing.isSubtype(actual, node.type)) return [yes, UNREACHABLE];
        return [yes, this.learn(node.operand, typing.without(actual, node.type))];
      }
      default:
        this.#visit(node, parent);
        return this.branchesOf(node);
    }
  }

  #loop(node: Node<"WhileStatement" | "DoStatement" | "ForStatement">): void {
    if (node.kind === "ForStatement") for (const variable of node.variables) this.#define(variable);
    this.forget(node);
    if (node.kind === "DoStatement") this.#visit(node.body, node);
    const [yes, no] = node.condition ? this.#test(node.condition, node) : [this.facts, UNREACHABLE];
    if (node.kind !== "DoStatement") this.#from(yes, node.body, node);
    if (node.kind === "ForStatement") for (const update of node.updates) this.#visit(update, node);
    this.facts = no;
  }

  #switch(node: Node<"SwitchStatement">): void {
    this.#visit(node.expression, node);
    const { cases } = node;
    const before = this.facts;
    if (hasContinue(node)) this.forget(node);
    const entry = this.facts;
    const isTotal =
      cases.some(({ isDefault }) => isDefault) || this.claims.typing.isCovered(node, this.owner);
    let [after, previous] = [isTotal ? UNREACHABLE : before, UNREACHABLE];
    for (const clause of cases) {
      previous = this.#from(entry & previous, clause.body, clause);
      after &= previous;
    }
    this.facts = after;
  }

  #try(node: Node<"TryCatch" | "TryFinally">): void {
    const before = this.facts;
    let after = this.#from(before, node.body, node);
    this.facts = before;
    this.forget(node.body);
    const interrupted = this.facts;
    if (node.kind === "TryCatch") {
      for (const clause of node.catches) after &= this.#from(interrupted, clause, node);
      this.facts = after;
      return;
    }
    const finished = this.#from(interrupted, node.finalizer, node);
    const [written] = this.written(node.finalizer);
    for (const [label, facts] of this.#breaks) this.#breaks.set(label, without(facts, written));
    this.facts = without(after, written) | finished;
  }

  #define(variable: Variable): void {
    const { initializer: value, isLate } = variable;
    if (value && isLate) this.later(variable, () => this.#visit(value, variable));
    if (!value || isLate) {
      this.declare(variable);
      return;
    }
    const branches = this.#test(value, variable);
    this.facts = branches[0] & branches[1];
    if (!this.reassigned.has(variable)) {
      const isCurrent = this.claims.ofCopy(variable);
      this.definitions.set(variable, { value, branches, isCurrent });
      this.facts |= isCurrent & ~this.captured;
    }
    this.declare(variable);
    this.assign(variable, value);
  }

  #read(node: Node<"VariableGet">, parent: Node): void {
    const assigned = this.claims.ofVariable(node.variable)?.assigned;
    if (assigned && !(this.facts & assigned)) this.listener.unassigned(node, parent);
    const { promotedType } = node;
    if (promotedType && !this.holds({ ...node, promotedType: null }, promotedType))
      this.listener.unproven(node, parent);
    if (this.isNever(node)) this.facts = UNREACHABLE;
  }
}

const hasContinue = (node: Node): boolean =>
  node.kind === "ContinueSwitchStatement" || childrenOf(node).some(hasContinue);
