/**
 * What code takes for granted about its variables, as bits: that a variable has been assigned, or has a narrower
 * type than it was declared with. Only what some node relies on gets a bit, so most functions have none.
 */
import type { Reference } from "../model/reference.ts";
import type { DartType, Expression, Node, Variable } from "../schema/nodes.ts";
import type { Typing } from "./typing.ts";

/** The claims that hold at some point of a function. Where control cannot arrive, all do. */
export type Facts = bigint;
export const UNREACHABLE: Facts = -1n;

/** A variable, `this`, or a private field of a subject: what a test can promote. */
export class Subject {
  /** The types that it is claimed to have. */
  readonly claims: { readonly type: DartType; readonly bit: Facts }[] = [];
  readonly fields = new Map<Reference, Subject>();
  /** The claims that an assignment to it ends: its own, and those of its fields. */
  mask: Facts = 0n;
  /** Set for a variable that starts without the value that its type needs. */
  assigned: Facts = 0n;

  constructor(
    readonly type: DartType,
    readonly holder?: Subject,
  ) {}
}

/**
 * The assignment in `isSet ? value : let _ = isSet = true in value = ...`, which is how the front end reads a part
 * of what a pattern matches. It runs at most once, so all such reads of one variable give the same value.
 */
export function cacheIn({
  condition,
  whenTrue,
  whenFalse,
}: Node<"ConditionalExpression">): Node<"VariableSet"> | undefined {
  if (condition.kind !== "VariableGet" || whenTrue.kind !== "VariableGet" || whenFalse.kind !== "Let")
    return undefined;
  const [flag, mark, fill] = [condition.variable, whenFalse.variable.initializer, whenFalse.body];
  const is = (node: Expression | null, value: boolean): boolean =>
    node?.kind === "BoolLiteral" && node.value === value;
  const marksOnce =
    is(flag.initializer, false) &&
    mark?.kind === "VariableSet" &&
    mark.variable === flag &&
    is(mark.value, true);
  return marksOnce && flag.isSynthesized && fill.kind === "VariableSet" && fill.variable === whenTrue.variable
    ? fill
    : undefined;
}

export class Claims {
  readonly #subjects = new Map<Variable | "this", Subject>();
  readonly #copies = new Map<Variable, Facts>();
  /** Bit 0 is never given out, so that only `UNREACHABLE` has it. */
  #last = 1n;

  constructor(readonly typing: Typing) {}

  get isEmpty(): boolean {
    return this.#last === 1n;
  }

  ofVariable(variable: Variable): Subject | undefined {
    return this.#subjects.get(variable);
  }

  /** The subject that an expression reads, if anything is claimed of it or `creates` is set. */
  subjectOf(node: Expression, creates = false): Subject | undefined {
    const entry = <Key>(
      map: Map<Key, Subject>,
      key: Key,
      type: DartType,
      holder?: Subject,
    ): Subject | undefined =>
      map.get(key) ?? (creates ? map.set(key, new Subject(type, holder)).get(key) : undefined);
    switch (node.kind) {
      case "VariableGet":
      case "VariableSet":
        return entry(this.#subjects, node.variable, node.variable.type);
      case "ThisExpression":
        return entry(this.#subjects, "this", this.typing.types.object);
      case "ConditionalExpression": {
        const cache = cacheIn(node);
        return cache && this.subjectOf(cache, creates);
      }
      case "Let": {
        // How the front end reads a field that a test has shown not to be null.
        const { variable, body } = node;
        const isCopy = (value: Expression): boolean =>
          value.kind === "AsExpression"
            ? isCopy(value.operand)
            : value.kind === "VariableGet" && value.variable === variable;
        const givesCopy =
          body.kind === "ConditionalExpression" && isCopy(body.whenTrue) && isCopy(body.whenFalse);
        return givesCopy && variable.initializer ? this.subjectOf(variable.initializer, creates) : undefined;
      }
      case "AsExpression":
      case "NullCheck":
        return this.subjectOf(node.operand, creates);
      case "InstanceGet":
      case "SuperPropertyGet": {
        const field = node.name.startsWith("_") ? node.target?.declaration : undefined;
        const isStable =
          field?.kind === "Field" ? field.isFinal : field?.kind === "Procedure" && field.isAbstract;
        const holder = isStable ? this.subjectOf(node.receiver, creates) : undefined;
        return (
          holder && entry(holder.fields, node.target as Reference, this.typing.of(node, undefined), holder)
        );
      }
      default:
        return undefined;
    }
  }

  /** Notes that the subject is read as a `type`. It is also noted as not null, since a separate test may show that. */
  claim(subject: Subject, type: DartType): void {
    for (const wanted of [type, this.typing.types.object]) {
      if (this.bitOf(subject, wanted)) continue;
      subject.claims.push({ type: wanted, bit: this.#bitFor(subject) });
    }
  }

  /** Notes that a temporary may start as a copy of a subject, which then shares its claims. */
  claimCopy(variable: Variable): void {
    const source = variable.initializer && this.subjectOf(variable.initializer, true);
    if (!source) return;
    this.#copies.set(variable, this.#bitFor(source));
    for (const { type } of this.#subjects.get(variable)?.claims ?? []) this.claim(source, type);
  }

  /** The claim that the variable still equals what it was copied from. */
  ofCopy(variable: Variable): Facts {
    return this.#copies.get(variable) ?? 0n;
  }

  /** Notes a variable that must be assigned before it is read. */
  claimAssigned(variable: Variable): void {
    const subject = this.#subjects.get(variable) ?? new Subject(variable.type);
    this.#subjects.set(variable, subject);
    subject.assigned ||= this.#nextBit();
  }

  bitOf({ claims }: Subject, wanted: DartType): Facts | undefined {
    return claims.find(({ type }) => this.typing.isSame(type, wanted))?.bit;
  }

  /** The claims that follow once the subject is known to be a `type`, besides what the facts say of it. */
  implied(subject: Subject, type: DartType, facts: Facts): Facts {
    const { typing } = this;
    const held = [
      type,
      subject.type,
      ...subject.claims.filter(({ bit }) => facts & bit).map(({ type }) => type),
    ];
    const isPresent = held.some((known) => typing.isSubtype(known, typing.types.object));
    const known = isPresent ? [...held, ...held.map((wide) => typing.nonNull(wide))] : held;
    const follows = (wanted: DartType): boolean =>
      wanted.kind === "IntersectionType"
        ? follows(wanted.left) && follows(wanted.right)
        : known.some((narrow) => typing.isSubtype(narrow, wanted));
    return subject.claims.reduce((bits, claim) => (follows(claim.type) ? bits | claim.bit : bits), 0n);
  }

  #bitFor(subject: Subject): Facts {
    const bit = this.#nextBit();
    for (let next: Subject | undefined = subject; next; next = next.holder) next.mask |= bit;
    return bit;
  }

  #nextBit(): Facts {
    this.#last <<= 1n;
    return this.#last;
  }
}
