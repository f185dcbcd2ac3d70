import type { Class } from "../model/class.ts";
import type { Library } from "../model/library.ts";
import type { Program } from "../model/program.ts";
import type { Member } from "../schema/nodes.ts";
import type { Inspector } from "../traverse/visitor.ts";
import { assumptionRules } from "./assumptions.ts";
import { bodyRules } from "./bodies.ts";
import { Checker } from "./checker.ts";
import { constructorRules } from "./constructors.ts";
import { declarationRules } from "./declarations.ts";
import type { Fault } from "./faults.ts";
import { functionRules } from "./functions.ts";
import { inheritanceRules } from "./inheritance.ts";
import { operandRules } from "./operands.ts";
import { Typing } from "./typing.ts";
import { useRules } from "./uses.ts";
import { valueRules } from "./values.ts";
import { webRules } from "./web.ts";

type Handler = (...args: unknown[]) => unknown;

const RULES = [
  declarationRules,
  inheritanceRules,
  constructorRules,
  functionRules,
  useRules,
  bodyRules,
  operandRules,
  valueRules,
  assumptionRules,
  webRules,
];

/** What is checked as a unit. */
export type Root = Library | Class | Member;

/** Checks one state of a program. After a declaration has changed, use a new one: it caches the class hierarchy. */
export class Rules {
  readonly #check: Checker;
  readonly #inspector: Inspector;

  constructor(program: Program) {
    this.#check = new Checker(new Typing(program.builder.types, program.backend));
    this.#inspector = merge(RULES.map((rules) => rules(this.#check)));
  }

  /** All that is wrong in a library, or in one of its declarations. Its nodes must have the right shape. */
  faultsIn(root: Root): Fault[] {
    const check = this.#check;
    check.library = root.kind === "Library" ? root : root.library;
    check.faults = [];
    root.visit(this.#inspector);
    return check.faults;
  }
}

/** One inspector that does the work of all, so that the tree is walked once. */
function merge(inspectors: readonly Inspector[]): Inspector {
  const merged: Record<string, { enter?: Handler; exit?: Handler }> = {};
  for (const [kind, given] of inspectors.flatMap(Object.entries)) {
    const handlers = typeof given === "function" ? { exit: given } : given;
    merged[kind] ??= {};
    for (const [time, next] of Object.entries(handlers) as ["enter" | "exit", Handler][]) {
      const first = merged[kind][time];
      merged[kind][time] = !first
        ? next
        : (node, b, at) => {
            first(node, b, at);
            next(node, b, at);
          };
    }
  }
  return merged as Inspector;
}
