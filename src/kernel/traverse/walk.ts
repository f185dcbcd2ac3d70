import type { Builder } from "../builders/builder.ts";
import { create } from "../builders/create.ts";
import { misuse, tooDeep } from "../errors.ts";
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { Library } from "../model/library.ts";
import type { Reference } from "../model/reference.ts";
import type { Location } from "../model/source.ts";
import type { Member, Node, Statement } from "../schema/nodes.ts";
import { isValueKind, MAX_DEPTH } from "../schema/schema.ts";
import type { ChildSlot } from "./children.ts";
import { offsetOf } from "./offset.ts";
import { type Callback, type Plan, type Plans, plansFor } from "./plans.ts";
import type { Context, Visitor } from "./visitor.ts";

type Result = Node | readonly Node[];
type Holder = Record<string, Node | Node[] | null>;

/** Returns what should stand in the place of `root`. */
export function walk(builder: Builder, root: Node, visitor: Visitor, edits: boolean): Result {
  const result = new Walker(builder, root, visitor, edits).visit(root);
  if (result !== root && "reference" in root) {
    throw misuse(
      `${root.reference} cannot be replaced by a walk that starts at it.`,
      "Transform what holds it.",
    );
  }
  return result;
}

function append(nodes: Node[], result: Result): void {
  for (const node of [result].flat()) nodes.push(node);
}

class Walker implements Context {
  readonly ancestors: Node[] = [];
  readonly #builder: Builder;
  readonly #edits: boolean;
  readonly #start: Reference | undefined;
  readonly #plans: Plans;
  /** A constant is shared by all its uses, and visited once. */
  readonly #constants = new Map<Node, Result>();
  #node: Node;

  constructor(builder: Builder, root: Node, visitor: Visitor, edits: boolean) {
    this.#builder = builder;
    this.#edits = edits;
    this.#node = root;
    this.#start = "reference" in root ? root.reference : undefined;
    this.#plans = plansFor(visitor);
  }

  get parent(): Node | undefined {
    return this.ancestors.at(-1);
  }

  get library(): Library | undefined {
    return this.#start?.library.declaration as Library | undefined;
  }

  get class(): Class | undefined {
    return (
      (this.#outermost(["Class"]) as Class | undefined) ??
      this.member?.enclosingClass ??
      this.#builder.enclosingClass
    );
  }

  get member(): Member | undefined {
    return this.#outermost(["Field", "Constructor", "Procedure"]) as Member | undefined;
  }

  get function(): FunctionNode | undefined {
    const { member } = this;
    const innermost = this.ancestors.findLast((node) => node.kind === "FunctionNode");
    return innermost ?? (member?.kind === "Constructor" ? member.function : undefined);
  }

  get fileUri(): string | undefined {
    return (this.#innermost((node) => "fileUri" in node) as { fileUri: string } | undefined)?.fileUri;
  }

  get location(): Location | undefined {
    const { fileUri } = this;
    return fileUri === undefined ? undefined : this.#builder.program.location(fileUri, this.#offset());
  }

  /**
   * This and `#visitList` recur once for each level of the tree, so their stack frames must be small. They leave all
   * other work to helpers, and avoid `for...of` and spreads, which take many registers.
   */
  visit(node: Node): Result {
    const plan = this.#planFor(node);
    // Something that is no node is left for the verifier, which explains it.
    if (!plan) return node;
    const known = plan.isConstant && this.#constants.get(node);
    if (known) return known;
    if (plan.enter.length > 0 && !this.#enter(plan, node)) return node;
    let current = node;
    if (plan.slots.length > 0) {
      if (this.ancestors.push(node) > MAX_DEPTH) throw tooDeep(this.member);
      for (let index = 0; index < plan.slots.length; index++) {
        const slot = plan.slots[index] as ChildSlot;
        const before = (node as unknown as Holder)[slot.key];
        if (!before) continue;
        const after = Array.isArray(before) ? this.#visitList(before) : this.visit(before);
        if (after !== before) current = this.#store(current, slot, Array.isArray(before), after);
      }
      this.ancestors.pop();
    }
    return this.#exit(plan, node, current);
  }

  #visitList(items: Node[]): Node[] {
    let edited: Node[] | undefined;
    // What a handler adds to the list is kept, but not visited.
    const { length } = items;
    for (let index = 0; index < length; index++) {
      const item = items[index] as Node;
      const result = this.visit(item);
      if (result !== item) edited ??= items.slice(0, index);
      if (edited) append(edited, result);
    }
    return edited ? this.#finishList(edited, items, length) : items;
  }

  #finishList(edited: Node[], items: readonly Node[], visited: number): Node[] {
    if ("reference" in (items[0] ?? {})) this.#builder.program.index.clear();
    return edited.concat(items.slice(visited));
  }

  #planFor(node: Node): Plan | undefined {
    return this.#plans(node?.kind);
  }

  /** Returns whether to go on with the node. */
  #enter(plan: Plan, node: Node): boolean {
    for (const enter of plan.enter) {
      if (this.#call(enter, node) !== false) continue;
      if (plan.isConstant) this.#constants.set(node, node);
      return false;
    }
    return true;
  }

  /** @param current The node, or its copy with new children. */
  #exit(plan: Plan, node: Node, current: Node): Result {
    let final: Result = current;
    for (let index = 0; index < plan.exit.length && final === current; index++) {
      const result = this.#call(plan.exit[index] as Callback, current);
      if (this.#edits && result !== undefined && result !== current) final = this.#replace(current, result);
    }
    if (plan.isConstant) this.#constants.set(node, final);
    return final;
  }

  /** Puts a new child into a node. Types and constants are shared, so those are copied first. */
  #store(node: Node, slot: ChildSlot, isList: boolean, child: Result): Node {
    const holder = node === this.parent && isValueKind(node.kind) ? ({ ...node } as Node) : node;
    (holder as unknown as Holder)[slot.key] = isList ? (child as Node[]) : this.#single(child, slot);
    return holder;
  }

  /** Fits what a handler returned into a place for one node. */
  #single(result: Result, { holds, isOptional, key }: ChildSlot): Node | null {
    const nodes = [result].flat();
    if (nodes.length === 1) return nodes[0] as Node;
    if (holds === "Statement") return create("Block", { statements: nodes as Statement[] });
    if (nodes.length === 0 && isOptional) return null;
    throw misuse(
      `${this.member ?? this.library}: a visitor returned ${nodes.length} nodes for the ${key} of a ${this.parent?.kind}.`,
      "Return exactly one. b.blockExpression() runs statements before a value.",
    );
  }

  #replace(node: Node, result: unknown): Result {
    if (typeof result !== "object" || result === null || result instanceof Promise) {
      throw misuse(
        `${this.member ?? this.library}: a visitor returned ${result instanceof Promise ? "a promise" : String(result)} for a ${node.kind}.`,
        "Return a node to replace it, [] to remove it, or nothing to keep it. Visitors cannot be async.",
      );
    }
    if (this.#start) this.#builder.program.countChange();
    return result as Result;
  }

  #call(callback: Callback, node: Node): unknown {
    this.#node = node;
    try {
      return callback(node, this.#builder.placed(this.#offset(), this.class), this);
    } catch (error) {
      this.#builder.program.journal.noteThrow(error, node.kind, this);
      throw error;
    }
  }

  #offset(): number {
    let offset = offsetOf(this.#node);
    for (let level = this.ancestors.length - 1; offset < 0 && level >= 0; level--)
      offset = offsetOf(this.ancestors[level] as Node);
    return offset < 0 ? this.#builder.offset : offset;
  }

  #innermost(test: (node: Node) => boolean): Node | undefined {
    return test(this.#node) ? this.#node : this.ancestors.findLast(test);
  }

  /** Declarations are at most three levels down: library, class, member. */
  #outermost(wanted: readonly string[]): Node | undefined {
    for (let level = 0; level < 3; level++) {
      const node = this.ancestors[level] ?? this.#node;
      if (wanted.includes(node.kind)) return node;
    }
    return undefined;
  }
}
