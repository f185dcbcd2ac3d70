/** Follows control through one member, to find the claims that do not hold where they are made. */
import { constantOf } from "../model/annotations.ts";
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { DartType, Expression, Member, Node, Variable } from "../schema/nodes.ts";
import { kindsOf } from "../schema/schema.ts";
import { childSlots } from "../traverse/children.ts";
import { type Claims, cacheIn, type Facts, type Subject, UNREACHABLE } from "./claims.ts";

export interface FlowListener {
  /** A variable is read as a narrower type, or a value is cast without a check, and no test shows that it is one. */
  unproven(node: Node<"VariableGet" | "AsExpression">, parent: Node): void;
  unassigned(node: Node<"VariableGet">): void;
  /** Control can reach the end of the function's body. */
  ends(node: FunctionNode): void;
}

/** What holds after a condition that was true, and after one that was false. */
type Branches = readonly [Facts, Facts];

/** What a variable that is never assigned to stands for. */
interface Definition {
  readonly value: Expression;
  readonly branches: Branches;
  /** The claim that the value would still be the same, if it reads a subject. */
  readonly isCurrent: Facts;
}

/** The kinds that call or read a member, which may be declared never to return. */
const CALLS = new Set<string>(kindsOf("Expression").filter((kind) => /(Invocation|Get)$/.test(kind)));

function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (const { key, layer } of childSlots.get(node.kind) ?? []) {
    const held = layer === "tree" && (node as unknown as Record<string, Node | Node[] | null>)[key];
    if (Array.isArray(held)) for (const child of held) children.push(child);
    else if (held) children.push(held);
  }
  return children;
}

export class Flow {
  #facts: Facts = 0n;
  /** The claims about variables that a closure which exists by now assigns to. No test can show them. */
  #captured: Facts = 0n;
  readonly #breaks = new Map<Node, Facts>();
  readonly #writes = new Map<Node, readonly [all: Facts, inClosures: Facts]>();
  readonly #definitions = new Map<Variable, Definition>();
  readonly #owner: Class | undefined;

  /** @param reassigned The variables that some node of the member assigns to. */
  constructor(
    readonly member: Member,
    readonly claims: Claims,
    readonly reassigned: ReadonlySet<Variable>,
    readonly listener: FlowListener,
  ) {
    this.#owner = member.enclosingClass;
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
    for (const parameter of node.parameters) this.#declare(parameter);
    this.#visit(node.body, node);
    if (this.#facts !== UNREACHABLE) this.listener.ends(node);
  }

  #visit(node: Node, parent: Node): void {
    switch (node.kind) {
      case "VariableGet":
        this.#read(node, parent);
        return;
      case "VariableSet":
        this.#visit(node.value, node);
        this.#assign(node.variable, node.value);
        return;
      case "Variable":
        this.#define(node);
        return;
      case "FunctionNode":
        this.#later(node, () => this.#body(node));
        return;
      case "AsExpression":
        this.#visit(node.operand, node);
        if (node.isUnchecked && !this.#holds(node.operand, node.type)) this.listener.unproven(node, parent);
        this.#facts = this.#learn(node.operand, node.type);
        return;
      case "NullCheck":
        this.#visit(node.operand, node);
        this.#facts = this.#learn(node.operand, this.claims.typing.types.object);
        return;
      case "LogicalExpression":
      case "ConditionalExpression": {
        const [yes, no] = this.#test(node, parent);
        this.#facts = yes & no;
        return;
      }
      case "IfStatement": {
        const [yes, no] = this.#test(node.condition, node);
        this.#facts = this.#from(yes, node.whenTrue, node) & this.#from(no, node.whenFalse, node);
        return;
      }
      case "WhileStatement":
      case "DoStatement":
      case "ForStatement":
        this.#loop(node);
        return;
      case "LabeledStatement":
        this.#breaks.set(node, UNREACHABLE);
        this.#visit(node.body, node);
        this.#facts &= this.#breaks.get(node) as Facts;
        this.#breaks.delete(node);
        return;
      case "BreakStatement":
        this.#breaks.set(node.target, (this.#breaks.get(node.target) ?? UNREACHABLE) & this.#facts);
        this.#facts = UNREACHABLE;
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
        const skipped = this.#facts;
        if (node.kind === "AssertBlock") this.#children(node);
        else {
          const [yes, no] = this.#test(node.condition, node);
          if (node.message) this.#from(no, node.message, node);
          this.#facts = yes;
        }
        this.#facts &= skipped;
        return;
      }
      case "ReturnStatement":
      case "ContinueSwitchStatement":
      case "Throw":
      case "Rethrow":
        this.#children(node);
        this.#facts = UNREACHABLE;
        return;
      default:
        this.#children(node);
        if (CALLS.has(node.kind) && this.#isNever(node as Expression)) this.#facts = UNREACHABLE;
    }
  }

  #from(facts: Facts, node: Node, parent: Node): Facts {
    this.#facts = facts;
    this.#visit(node, parent);
    return this.#facts;
  }

  #testFrom(facts: Facts, node: Expression, parent: Node): Branches {
    this.#facts = facts;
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
          const facts = this.#facts & this.#from(this.#facts, fill.value, fill);
          this.#facts = facts;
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
        const canBeNull = !typing.isSubtype(this.#typeOf(node.operand), typing.types.object);
        return [canBeNull ? this.#facts : UNREACHABLE, this.#learn(node.operand, typing.types.object)];
      }
      case "IsExpression": {
        this.#visit(node.operand, node);
        const actual = this.#typeOf(node.operand);
        const isNever = actual.kind === "NullType" && typing.isSubtype(node.type, typing.types.object);
        const yes = isNever ? UNREACHABLE : this.#learn(node.operand, node.type);
        if (typing.isSubtype(actual, node.type)) return [yes, UNREACHABLE];
        return [yes, this.#learn(node.operand, typing.without(actual, node.type))];
      }
      default:
        this.#visit(node, parent);
        return this.#valueOf(node);
    }
  }

  /** What a value that has just been evaluated shows by being true or false. */
  #valueOf(node: Expression): Branches {
    const facts = this.#facts;
    const constant = node.kind === "BoolLiteral" ? node : constantOf(node);
    if (constant?.kind === "BoolLiteral" || constant?.kind === "BoolConstant")
      return constant.value ? [facts, UNREACHABLE] : [UNREACHABLE, facts];
    const stored = node.kind === "VariableGet" ? this.#definitions.get(node.variable)?.branches : undefined;
    const lasting = (shown: Facts): Facts =>
      shown === UNREACHABLE ? shown : shown & ~this.#written(this.member)[0];
    return stored ? [facts | lasting(stored[0]), facts | lasting(stored[1])] : [facts, facts];
  }

  #loop(node: Node<"WhileStatement" | "DoStatement" | "ForStatement">): void {
    if (node.kind === "ForStatement") for (const variable of node.variables) this.#define(variable);
    this.#forget(node);
    if (node.kind === "DoStatement") this.#visit(node.body, node);
    const [yes, no] = node.condition ? this.#test(node.condition, node) : [this.#facts, UNREACHABLE];
    if (node.kind !== "DoStatement") this.#from(yes, node.body, node);
    if (node.kind === "ForStatement") for (const update of node.updates) this.#visit(update, node);
    this.#facts = no;
  }

  #switch(node: Node<"SwitchStatement">): void {
    this.#visit(node.expression, node);
    const { cases } = node;
    const before = this.#facts;
    if (hasContinue(node)) this.#forget(node);
    const entry = this.#facts;
    const isTotal =
      cases.some(({ isDefault }) => isDefault) || this.claims.typing.isCovered(node, this.#owner);
    let [after, previous] = [isTotal ? UNREACHABLE : before, UNREACHABLE];
    for (const clause of cases) {
      previous = this.#from(entry & previous, clause.body, clause);
      after &= previous;
    }
    this.#facts = after;
  }

  #try(node: Node<"TryCatch" | "TryFinally">): void {
    const before = this.#facts;
    let after = this.#from(before, node.body, node);
    this.#facts = before;
    this.#forget(node.body);
    const interrupted = this.#facts;
    if (node.kind === "TryCatch") {
      for (const clause of node.catches) after &= this.#from(interrupted, clause, node);
      this.#facts = after;
      return;
    }
    const finished = this.#from(interrupted, node.finalizer, node);
    const [written] = this.#written(node.finalizer);
    for (const [label, facts] of this.#breaks) this.#breaks.set(label, without(facts, written));
    this.#facts = without(after, written) | finished;
  }

  /** Code that runs at some later time, when any variable that is assigned to anywhere may have changed. */
  #later(node: Node, visit: () => void): void {
    const [facts, captured] = [this.#facts, this.#captured];
    const [anywhere, inClosures] = this.#written(this.member);
    this.#facts = without(facts, anywhere);
    this.#captured |= inClosures;
    visit();
    const [written] = this.#written(node);
    this.#facts = without(facts, written);
    this.#captured = captured | written;
  }

  #declare(variable: Variable): void {
    const subject = this.claims.ofVariable(variable);
    if (!subject) return;
    this.#facts = without(this.#facts, subject.mask | subject.assigned);
    this.#captured &= ~subject.mask;
  }

  #define(variable: Variable): void {
    const { initializer: value, isLate } = variable;
    if (value && isLate) this.#later(variable, () => this.#visit(value, variable));
    if (!value || isLate) {
      this.#declare(variable);
      return;
    }
    const branches = this.#test(value, variable);
    this.#facts = branches[0] & branches[1];
    if (!this.reassigned.has(variable)) {
      const isCurrent = this.claims.ofCopy(variable);
      this.#definitions.set(variable, { value, branches, isCurrent });
      this.#facts |= isCurrent & ~this.#captured;
    }
    this.#declare(variable);
    this.#assign(variable, value);
  }

  #assign(variable: Variable, value: Expression): void {
    const subject = this.claims.ofVariable(variable);
    if (!subject) return;
    const source = this.claims.subjectOf(value);
    const known = source?.claims.filter(({ bit }) => this.#facts & bit).map(({ type }) => type) ?? [];
    this.#facts = without(this.#facts, subject.mask) | subject.assigned;
    for (const type of [this.#typeOf(value), ...known])
      this.#facts = this.#knowing(subject, type, this.#facts);
  }

  #read(node: Node<"VariableGet">, parent: Node): void {
    const assigned = this.claims.ofVariable(node.variable)?.assigned;
    if (assigned && !(this.#facts & assigned)) this.listener.unassigned(node);
    const { promotedType } = node;
    if (promotedType && !this.#holds({ ...node, promotedType: null }, promotedType))
      this.listener.unproven(node, parent);
    if (this.#isNever(node)) this.#facts = UNREACHABLE;
  }

  #holds(value: Expression, type: DartType): boolean {
    const { claims } = this;
    if (this.#facts === UNREACHABLE || claims.typing.isSubtype(this.#typeOf(value), type)) return true;
    const subject = claims.subjectOf(value);
    return !!subject && !!(this.#facts & (claims.bitOf(subject, type) ?? 0n));
  }

  /** The facts, and that the value which has just been evaluated is a `type`. */
  #learn(value: Expression, type: DartType): Facts {
    let facts = this.#facts;
    // The front end tests a temporary, and then relies on the test for the variable that it was copied from.
    for (let next: Expression | undefined = value; next; ) {
      const subject = this.claims.subjectOf(next);
      if (subject) facts = this.#knowing(subject, type, facts);
      const copy: Definition | undefined =
        next.kind === "VariableGet" ? this.#definitions.get(next.variable) : undefined;
      next = copy && facts & copy.isCurrent ? copy.value : undefined;
    }
    return facts;
  }

  #knowing(subject: Subject, type: DartType, facts: Facts): Facts {
    return facts | (this.claims.implied(subject, type, facts) & ~this.#captured);
  }

  /** Drops what the assignments inside the node can end. */
  #forget(node: Node): void {
    const [all, inClosures] = this.#written(node);
    this.#facts = without(this.#facts, all);
    this.#captured |= inClosures;
  }

  #written(node: Node): readonly [all: Facts, inClosures: Facts] {
    if (this.claims.isEmpty) return [0n, 0n];
    let found = this.#writes.get(node);
    if (!found) {
      let [all, inClosures] = [0n, 0n];
      if (node.kind === "VariableSet") all = this.claims.ofVariable(node.variable)?.mask ?? 0n;
      for (const child of childrenOf(node)) {
        const inner = this.#written(child);
        all |= inner[0];
        inClosures |= inner[1];
      }
      const runsLater =
        node.kind === "FunctionExpression" ||
        node.kind === "FunctionDeclaration" ||
        (node.kind === "Variable" && node.isLate);
      found = [all, runsLater ? all : inClosures];
      this.#writes.set(node, found);
    }
    return found;
  }

  #typeOf(node: Expression): DartType {
    return this.claims.typing.of(node, this.#owner);
  }

  #isNever(node: Expression): boolean {
    const type = this.#typeOf(node);
    return type.kind === "NeverType" && type.nullability !== "nullable";
  }
}

const without = (facts: Facts, ended: Facts): Facts => (facts === UNREACHABLE ? facts : facts & ~ended);

const hasContinue = (node: Node): boolean =>
  node.kind === "ContinueSwitchStatement" || childrenOf(node).some(hasContinue);
