/** Turns a visitor into a table of what to do at each kind of node. */
import { suggest } from "../../system/diagnostics/suggest.ts";
import type { Builder } from "../builders/builder.ts";
import { misuse } from "../errors.ts";
import type { Node } from "../schema/nodes.ts";
import { categories, isCategory, kinds, kindsOf } from "../schema/schema.ts";
import { type ChildSlot, childSlots, layerOf } from "./children.ts";
import type { Context, Visitor } from "./visitor.ts";

export type Callback = (node: Node, b: Builder, context: Context) => unknown;
type Handlers = Readonly<Record<string, Callback | { enter?: Callback; exit?: Callback } | undefined>>;

export interface Plan {
  /** The children to go into. */
  readonly slots: readonly ChildSlot[];
  readonly isConstant: boolean;
  readonly enter: Callback[];
  readonly exit: Callback[];
}

/** Gives the plan for a kind of node, or undefined if there is no such kind. */
export type Plans = (kind: string) => Plan | undefined;

/** One visitor often goes over each member in turn, and planning costs more than the walk of a small one. */
const planned = new WeakMap<Visitor, { readonly from: readonly unknown[]; readonly plans: Plans }>();

export function plansFor(visitor: Visitor): Plans {
  const from = Object.values(visitor);
  const known = planned.get(visitor);
  if (known?.from.length === from.length && known.from.every((given, index) => given === from[index]))
    return known.plans;
  const plans = makePlans(visitor as Handlers);
  planned.set(visitor, { from, plans });
  return plans;
}

function makePlans(visitor: Handlers): Plans {
  const names = Object.keys(visitor).sort((a, b) => Number(isCategory(a)) - Number(isCategory(b)));
  const unknown = names.find((name) => !childSlots.has(name) && !isCategory(name));
  if (unknown !== undefined) {
    throw misuse(
      `A visitor has the key "${unknown}", which is no kind of node.`,
      suggest(unknown, [...kinds, ...Object.keys(categories)]),
    );
  }
  const idle = idlePlans(new Set(names.flatMap((name) => layersByName.get(name) ?? [])));
  const handlers = names.map((name) => {
    const given = visitor[name];
    const { enter, exit } = typeof given === "function" ? { enter: undefined, exit: given } : (given ?? {});
    return { name, enter, exit };
  });
  // A hot reload meets few kinds, so each is planned when it is first met.
  const plans = new Map<string, Plan | undefined>();
  const plan = (kind: string): Plan | undefined => {
    const own = handlers.filter(
      ({ name }) => name === kind || (isCategory(name) && Object.hasOwn(categories[name], kind)),
    );
    const base = idle.get(kind);
    const made = base && {
      ...base,
      enter: own.flatMap(({ enter }) => enter ?? []),
      exit: own.flatMap(({ exit }) => exit ?? []),
    };
    plans.set(kind, made);
    return made;
  };
  return (kind) => plans.get(kind) ?? plan(kind);
}

const layersByName = new Map(
  [...kinds, ...Object.keys(categories)].map((name) => [name, [...new Set(kindsOf(name).map(layerOf))]]),
);

const idleByLayers = new Map<string, ReadonlyMap<string, Plan>>();

/** Types and constants are most of a program's nodes, so they are entered only for a visitor that asks. */
function idlePlans(layers: ReadonlySet<ChildSlot["layer"]>): ReadonlyMap<string, Plan> {
  const key = [...layers].sort().join();
  let plans = idleByLayers.get(key);
  if (!plans) {
    const entered = ({ layer }: ChildSlot): boolean =>
      layer === "tree" || layers.has("types") || layers.has(layer);
    plans = new Map(
      [...childSlots].map(([kind, slots]) => [
        kind,
        {
          slots: slots.filter(entered),
          isConstant: Object.hasOwn(categories.Constant, kind),
          enter: [],
          exit: [],
        },
      ]),
    );
    idleByLayers.set(key, plans);
  }
  return plans;
}
