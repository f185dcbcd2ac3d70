import { constantOf } from "../model/annotations.ts";
import type { Class } from "../model/class.ts";
import type { DartType, Expression, Member, Node, Variable } from "../schema/nodes.ts";
import { childSlots } from "../traverse/children.ts";
import { type Claims, type Facts, type Subject, UNREACHABLE } from "./claims.ts";

/** What holds after a condition that was true, and after one that was false. */
export type Branches = readonly [Facts, Facts];

/** What a variable that is never assigned to stands for. */
interface Definition {
  readonly value: Expression;
  readonly branches: Branches;
  /** The claim that the value would still be the same, if it reads a subject. */
  readonly isCurrent: Facts;
}

export function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (const { key, layer } of childSlots.get(node.kind) ?? []) {
    const held = layer === "tree" && (node as unknown as Record<string, Node | Node[] | null>)[key];
    if (Array.isArray(held)) for (const child of held) children.push(child);
    else if (held) children.push(held);
  }
  return children;
}

export const without = (facts: Facts, ended: Facts): Facts =>
  facts === UNREACHABLE ? facts : facts & ~ended;

/** What is known at one point of a member, and how tests and assignments change that. */
export class FlowState {
  protected facts: Facts = 0n;
  /** The claims about variables that a closure which exists by now assigns to. No test can show them. */
  protected captured: Facts = 0n;
  protected readonly definitions = new Map<Variable, Definition>();
  protected readonly owner: Class | undefined;
  readonly #writes = new Map<Node, readonly [all: Facts, inClosures: Facts]>();

  constructor(
    readonly member: Member,
    readonly claims: Claims,
  ) {
    this.owner = member.enclosingClass;
  }

  /** Code that runs at some later time, when any variable that is assigned to anywhere may have changed. */
  protected later(node: Node, visit: () => void): void {
    const [facts, captured] = [this.facts, this.captured];
    const [anywhere, inClosures] = this.written(this.member);
    this.facts = without(facts, anywhere);
    this.captured |= inClosures;
    visit();
    const [written] = this.written(node);
    this.facts = without(facts, written);
    this.captured = captured | written;
  }

  protected declare(variable: Variable): void {
    const subject = this.claims.ofVariable(variable);
    if (!subject) return;
    this.facts = without(this.facts, subject.mask | subject.assigned);
    this.captured &= ~subject.mask;
  }

  protected assign(variable: Variable, value: Expression): void {
    const subject = this.claims.ofVariable(variable);
    if (!subject) return;
    const source = this.claims.subjectOf(value);
    const known = source?.claims.filter(({ bit }) => this.facts & bit).map(({ type }) => type) ?? [];
    this.facts = without(this.facts, subject.mask) | subject.assigned;
    for (const type of [this.typeOf(value), ...known]) this.facts = this.#knowing(subject, type, this.facts);
  }

  /** What a value that has just been evaluated shows by being true or false. */
  protected branchesOf(node: Expression): Branches {
    const facts = this.facts;
    const constant = node.kind === "BoolLiteral" ? node : constantOf(node);
    if (constant?.kind === "BoolLiteral" || constant?.kind === "BoolConstant")
      return constant.value ? [facts, UNREACHABLE] : [UNREACHABLE, facts];
    const stored = node.kind === "VariableGet" ? this.definitions.get(node.variable)?.branches : undefined;
    const lasting = (shown: Facts): Facts =>
      shown === UNREACHABLE ? shown : shown & ~this.written(this.member)[0];
    return stored ? [facts | lasting(stored[0]), facts | lasting(stored[1])] : [facts, facts];
  }

  protected holds(value: Expression, type: DartType): boolean {
    const { claims } = this;
    if (this.facts === UNREACHABLE || claims.typing.isSubtype(this.typeOf(value), type)) return true;
    const subject = claims.subjectOf(value);
    return !!subject && !!(this.facts & (claims.bitOf(subject, type) ?? 0n));
  }

  /** The facts, and that the value which has just been evaluated is a `type`. */
  protected learn(value: Expression, type: DartType): Facts {
    let facts = this.facts;
    // The front end tests a temporary, and then relies on the test for the variable that it was copied from.
    for (let next: Expression | undefined = value; next && facts !== UNREACHABLE; ) {
      const subject = this.claims.subjectOf(next);
      if (subject) facts = this.#knowing(subject, type, facts);
      const copy: Definition | undefined =
        next.kind === "VariableGet" ? this.definitions.get(next.variable) : undefined;
      next = copy && facts & copy.isCurrent ? copy.value : undefined;
    }
    return facts;
  }

  #knowing(subject: Subject, type: DartType, facts: Facts): Facts {
    return facts | (this.claims.implied(subject, type, facts) & ~this.captured);
  }

  /** Drops what the assignments inside the node can end. */
  protected forget(node: Node): void {
    const [all, inClosures] = this.written(node);
    this.facts = without(this.facts, all);
    this.captured |= inClosures;
  }

  protected written(node: Node): readonly [all: Facts, inClosures: Facts] {
    if (this.claims.isEmpty) return [0n, 0n];
    let found = this.#writes.get(node);
    if (!found) {
      let [all, inClosures] = [0n, 0n];
      if (node.kind === "VariableSet") all = this.claims.ofVariable(node.variable)?.mask ?? 0n;
      for (const child of childrenOf(node)) {
        const inner = this.written(child);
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

  protected typeOf(node: Expression): DartType {
    return this.claims.typing.of(node, this.owner);
  }

  protected isNever(node: Expression): boolean {
    const type = this.typeOf(node);
    return type.kind === "NeverType" && type.nullability !== "nullable";
  }
}
