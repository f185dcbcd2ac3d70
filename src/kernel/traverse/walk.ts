import { suggest } from "../../system/diagnostics/suggest.ts";
import type { Builder } from "../builders/builder.ts";
import { create } from "../builders/create.ts";
import { misuse, tooDeep } from "../errors.ts";
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { Library } from "../model/library.ts";
import type { Reference } from "../model/reference.ts";
import type { Location } from "../model/source.ts";
import type { Member, Node, Statement } from "../schema/nodes.ts";
import { categories, isCategory, isValueKind, kinds, kindsOf, MAX_DEPTH } from "../schema/schema.ts";
import { type ChildSlot, childSlots, layerOf } from "./children.ts";
import { offsetOf } from "./offset.ts";
import type { Context, Visitor } from "./visitor.ts";

type Result = Node | readonly Node[];
type Callback = (node: Node, b: Builder, context: Context) => unknown;
type Holder = Record<string, Node | Node[] | null>;

/** What to do at one kind of node. */
interface Plan {
  readonly slots: readonly ChildSlot[];
  readonly enter: Callback[];
  readonly exit: Callback[];
}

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

const slotsByLayers = new Map<string, ReadonlyMap<string, Plan>>();

/** Types and constants are most of a program's nodes, so they are entered only for a visitor that asks. */
function idlePlans(layers: ReadonlySet<ChildSlot["layer"]>): ReadonlyMap<string, Plan> {
  const key = [...layers].sort().join();
  let plans = slotsByLayers.get(key);
  if (!plans) {
    const entered = ({ layer }: ChildSlot): boolean =>
      layer === "tree" || layers.has("types") || layers.has(layer);
    plans = new Map(
      [...childSlots].map(([kind, slots]) => [kind, { slots: slots.filter(entered), enter: [], exit: [] }]),
    );
    slotsByLayers.set(key, plans);
  }
  return plans;
}

class Walker implements Context {
  readonly ancestors: Node[] = [];
  readonly #builder: Builder;
  readonly #edits: boolean;
  readonly #start: Reference | undefined;
  readonly #idle: ReadonlyMap<string, Plan>;
  readonly #plans = new Map<string, Plan>();
  /** A constant is shared by all its uses, and visited once. */
  readonly #constants = new Map<Node, Result>();
  #node: Node;

  constructor(builder: Builder, root: Node, visitor: Visitor, edits: boolean) {
    this.#builder = builder;
    this.#edits = edits;
    this.#node = root;
    this.#start = "reference" in root ? root.reference : undefined;
    const names = Object.keys(visitor).sort((a, b) => Number(isCategory(a)) - Number(isCategory(b)));
    const unknown = names.find((name) => !childSlots.has(name) && !isCategory(name));
    if (unknown !== undefined) {
      throw misuse(
        `A visitor has the key "${unknown}", which is no kind of node.`,
        suggest(unknown, [...kinds, ...Object.keys(categories)]),
      );
    }
    this.#idle = idlePlans(new Set(names.flatMap(kindsOf).map(layerOf)));
    for (const name of names) {
      const given = (visitor as Record<string, Callback | { enter?: Callback; exit?: Callback } | undefined>)[
        name
      ];
      const { enter, exit } = typeof given === "function" ? { enter: undefined, exit: given } : (given ?? {});
      for (const kind of kindsOf(name)) {
        const plan = this.#plans.get(kind) ?? {
          slots: this.#idle.get(kind)?.slots ?? [],
          enter: [],
          exit: [],
        };
        if (enter) plan.enter.push(enter);
        if (exit) plan.exit.push(exit);
        this.#plans.set(kind, plan);
      }
    }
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

  visit(node: Node): Result {
    const plan = this.#plans.get(node?.kind) ?? this.#idle.get(node?.kind);
    // Something that is no node is left for the verifier, which explains it.
    if (!plan) return node;
    for (const enter of plan.enter) if (this.#call(enter, node) === false) return node;
    let current = node;
    if (plan.slots.length > 0) {
      if (this.ancestors.push(node) > MAX_DEPTH) throw tooDeep(this.member);
      for (const slot of plan.slots) {
        const before = (node as unknown as Holder)[slot.key];
        if (!before) continue;
        const after = Array.isArray(before) ? this.#visitList(before, slot) : this.#visitChild(before, slot);
        if (after === before) continue;
        if (current === node && isValueKind(node.kind)) current = { ...node } as Node;
        (current as unknown as Holder)[slot.key] = Array.isArray(before)
          ? (after as Node[])
          : this.#single(after, slot);
      }
      this.ancestors.pop();
    }
    for (const exit of plan.exit) {
      const result = this.#call(exit, current);
      if (this.#edits && result !== undefined && result !== current) return this.#replace(current, result);
    }
    return current;
  }

  #visitChild(node: Node, slot: ChildSlot): Result {
    if (slot.holds !== "Constant") return this.visit(node);
    const result = this.#constants.get(node) ?? this.visit(node);
    this.#constants.set(node, result);
    return result;
  }

  #visitList(items: Node[], slot: ChildSlot): Node[] {
    let edited: Node[] | undefined;
    // What a handler adds to the list is kept, but not visited.
    const { length } = items;
    for (let index = 0; index < length; index++) {
      const item = items[index] as Node;
      const result = slot.holds === "Constant" ? this.#visitChild(item, slot) : this.visit(item);
      if (result !== item) edited ??= items.slice(0, index);
      if (edited) for (const node of [result].flat()) edited.push(node);
    }
    if (edited && "reference" in (items[0] ?? {})) this.#builder.program.index.clear();
    return edited ? edited.concat(items.slice(length)) : items;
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
