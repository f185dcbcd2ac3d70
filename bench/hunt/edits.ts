/** Random edits, right and wrong, by the means that a transform has. */
import {
  type Class,
  type Constant,
  type DartType,
  type Expression,
  type FunctionNode,
  type Kind,
  type Library,
  type Member,
  type Node,
  type Procedure,
  print,
  type Statement,
} from "../../src/kernel/index.ts";
import type { Field } from "../../src/kernel/schema/fields.ts";
import { isValueKind, schema } from "../../src/kernel/schema/schema.ts";
import { Material, type Spot } from "./material.ts";
import { NoChoice, Random } from "./random.ts";

/** Makes one edit, and says what it was. */
type Edit = (material: Material) => string;
type Holder = Record<string, unknown>;

const brief = (node: Node): string => print(node).replace(/\s+/g, " ").slice(0, 110);
const where = ({ node, member, class: owner }: Spot): string =>
  `${member ?? owner}, ${node.kind} ${brief(node)}`;

/** Puts `replacement` in the place of the spot's node. Types and constants are shared, so the parent must match too. */
function replace({ library }: Material, spot: Spot, replacement: Node | Node[]): string {
  const text = `${where(spot)} => ${[replacement].flat().map(brief).join(" ") || "nothing"}`;
  const parent = spot.ancestors.at(-1);
  library.transform({
    [spot.node.kind]: (node: Node, _: unknown, at: { parent: Node }) =>
      node === spot.node && at.parent === parent ? replacement : node,
  });
  return text;
}

const replaceExpression: Edit = (material) => {
  const spot = material.spot<Expression>("Expression");
  return replace(material, spot, material.value(spot));
};

const wrapExpression: Edit = (material) => {
  const spot = material.spot<Expression>("Expression");
  const { node, b } = spot;
  const late = Object.assign(b.variable("late", b.typeOf(node), node), { isLate: true });
  const wrapped = material.random.any<Expression>(
    () => b.not(node),
    () => b.as(node, material.type(spot)),
    () => b.await(node),
    () => b.let(material.value(spot), () => node),
    () => b.conditional(material.value(spot), node, material.value(spot)),
    () => b.blockExpression(material.statement(spot), node),
    () => b.blockExpression(material.statement(spot), node),
    () => b.blockExpression(b.declare(late), late),
    () => b.callValue(b.closure({ returns: b.typeOf(node), body: () => node })),
    () =>
      material.untyped(
        b,
        material.random.any(
          () => node,
          () => material.value(spot),
        ),
      ),
  );
  return replace(material, spot, wrapped);
};

const negateCondition: Edit = (material) => {
  const spot = material.spot<Expression>(
    material.random.pick(["EqualsNull", "IsExpression", "LogicalExpression"]),
  );
  return replace(
    material,
    spot,
    material.random.pick([spot.b.not(spot.node), spot.b.bool(true), spot.b.bool(false)]),
  );
};

const unwrap: Edit = (material) => {
  const category = material.random.pick(["Expression", "Statement"]);
  const inner = material.spot(category);
  const outer = material.spots.find(({ node }) => node === inner.ancestors.at(-1)) as Spot;
  return replace(material, outer, inner.node);
};

const editStatement: Edit = (material) => {
  const spot = material.spot<Statement>("Statement");
  const { node, b } = spot;
  const replacement = material.random.any<Statement[]>(
    () => [],
    () => [node, b.clone(node)],
    () => [material.statement(spot), node],
    () => [node, material.statement(spot)],
    () => [material.guarded(spot, node)],
  );
  return replace(material, spot, replacement);
};

const replaceType: Edit = (material) => {
  const spot = material.spot<DartType>("DartType");
  return `${brief(spot.ancestors.findLast(({ kind }) => !isValueKind(kind)) as Node)}: ${replace(material, spot, material.type(spot))}`;
};

const replaceConstant: Edit = (material) => {
  const spot = material.spot<Constant>("Constant");
  return replace(material, spot, material.constant(spot));
};

/** A property's kind of node, its name, and the field of the schema that holds it. */
function propertiesOf(kind: Kind): (readonly [Kind, string, Field])[] {
  return Object.entries(schema[kind].fields).flatMap(([name, field]) => {
    const names = field.is === "flags" ? field.bits.filter((bit) => typeof bit === "string") : [name];
    return names.map((key) => [kind, key, field] as const);
  });
}

/** Assigns to any property. Each is as likely as any other, so that those of rare kinds get their turn. */
const setProperty: Edit = (material) => {
  const { random, spots } = material;
  const [kind, key, field] = random.pick(
    [...new Set(spots.map(({ node }) => node.kind))].flatMap(propertiesOf),
  );
  const spot = material.spot(kind);
  const node = spot.node as unknown as Holder;
  const old = node[key];
  // Most nodes have an offset, and little depends on it.
  const isDull = /offset$/i.test(key) && random.below(6) > 0;
  if (old === undefined || key === "reference" || isDull) throw new NoChoice();
  const value = random.any<unknown>(() => {
    if (typeof old === "boolean") return !old;
    if (typeof old === "number") return random.pick([-1, 0, old + 1, old - 1, 100_000]);
    if (field.is === "choice") return random.pick(field.names);
    if (field.is === "optional" && old !== null && random.below(2)) return null;
    if (!Array.isArray(old)) return (material.spot(kind).node as unknown as Holder)[key];
    const index = random.below(old.length + 1);
    const others = (material.spot(kind).node as unknown as Holder)[key] as unknown[];
    return random.any(
      () => old.toSpliced(index, 1),
      () => old.toReversed(),
      () => old.toSpliced(index, 0, random.pick(others)),
    );
  });
  const text = `${where(spot)}: ${key} = ${[value].flat().map((item) => ((item as Holder)?.kind && (item as Holder).kind !== "Reference" ? brief(item as Node) : String(item)))}`;
  if (isValueKind(kind)) replace(material, spot, { ...node, [key]: value } as unknown as Node);
  else node[key] = value;
  return text;
};

const changeMarker: Edit = (material) => {
  const { random } = material;
  const spot = material.spot<FunctionNode>("FunctionNode");
  const { node, b } = spot;
  node.asyncMarker = random.pick(["sync", "async", "async*", "sync*"] as const);
  if (random.below(2)) node.sourceAsyncMarker = node.asyncMarker;
  const emitted = random.any(
    () => node.emittedType ?? node.returnType,
    () => b.types.dynamic,
    () => material.type(spot),
  );
  node.emittedType = emitted;
  node.returnType = random.pick([node.returnType, node.returnType, b.types.future(emitted), b.types.dynamic]);
  return `${spot.member}: ${node.asyncMarker} (${node.sourceAsyncMarker}), ${brief(node.returnType)} of ${brief(emitted)}`;
};

/** Adds a member with the name, and mostly the types, of one that the class has or inherits. */
function addNamesake(material: Material, owner: Class): string {
  const { random } = material;
  const spot = material.spots.find(({ node }) => node === owner) ?? material.spot("Class");
  const model = random.pick(
    owner.ancestors.slice(1).flatMap(({ fields, procedures }) => [...fields, ...procedures]),
  );
  const type = (usual: DartType): DartType => (random.below(4) ? usual : material.type(spot));
  const value = (usual: DartType): Expression =>
    random.any(
      () => material.value(spot),
      () => spot.b.as(material.value(spot), usual),
    );
  const shared = { name: model.name, isStatic: random.below(8) === 0 };
  const result = type(model.kind === "Field" ? model.type : model.function.returnType);
  if (model.kind === "Field" || random.below(6) === 0)
    return `added ${brief(owner.addField({ ...shared, type: result, initializer: value(result) }))} to ${owner}`;
  const { positional, named } = model.function;
  const added = owner.addProcedure({
    ...shared,
    procedureKind: random.pick([model.procedureKind, model.procedureKind, "getter"]) as "method",
    parameters: Object.fromEntries(positional.map((parameter) => [parameter.name, type(parameter.type)])),
    named: Object.fromEntries(
      named.map((parameter) => [parameter.name, spot.b.types.nullable(type(parameter.type))]),
    ),
    returns: result,
    body: (parameters: Record<string, Node<"Variable">>, b) => [
      ...Object.values(parameters).map((given) => b.call("package:hunt/support.dart#show", [given])),
      b.return(value(result)),
    ],
  });
  return `added ${brief(added)} to ${owner}`;
}

const addOverride: Edit = (material) => addNamesake(material, material.spot<Class>("Class").node);

/** Makes an object of a new subtype in the place of some other. */
const addSubtype: Edit = (material) => {
  const { random, library } = material;
  const spot = material.spot<Node<"ConstructorInvocation">>("ConstructorInvocation");
  const { b, node } = spot;
  const made = b.types.of(node.target.owner as never, node.arguments.types);
  const parent = random.pick([
    made,
    (made.class.declaration as Class).supertype ?? made,
    material.type(spot),
  ]);
  if (parent.kind !== "InterfaceType") throw new NoChoice();
  const added = library.addClass({
    name: "Added",
    ...(random.below(4) ? { extends: parent } : { implements: [parent] }),
  });
  added.addConstructor({
    super: () => (parent === made && added.supertype === made ? b.clone(node.arguments) : []),
  });
  if (random.below(2)) addNamesake(material, added);
  return `${replace(material, spot, b.new(added))}: ${brief(added)}`;
};

const editMember: Edit = (material) => {
  const { random } = material;
  const spot = material.spot<Procedure>("Procedure");
  const { node, b } = spot;
  const owner = material.spot<Class>("Class").node;
  const [type, value] = [material.type(spot), material.constant(spot)];
  const changed = random.any<Member | Class>(
    () => Object.assign(node, { isExternal: true }),
    () => Object.assign(node, { isExternal: true, function: Object.assign(node.function, { body: null }) }),
    () =>
      node.function.addParameter("added", { type, default: value, required: random.below(4) === 0 }) && node,
    () =>
      owner.addField({ name: "added", type, initializer: b.constant(value), isLate: random.below(4) === 0 }),
    () =>
      Object.assign(owner, {
        interfaces: [...owner.interfaces, material.spot<Class>("Class").node.thisType],
      }),
  );
  return `${changed} became ${brief(changed)}`;
};

const EDITS: readonly (readonly [weight: number, Edit])[] = [
  [4, replaceExpression],
  [3, wrapExpression],
  [1, negateCondition],
  [1, unwrap],
  [3, editStatement],
  [3, replaceType],
  [1, replaceConstant],
  [14, setProperty],
  [1, changeMarker],
  [1, addOverride],
  [1, addSubtype],
  [1, editMember],
];

/**
 * Makes the edit that the seed stands for, the same in any copy of the library. Returns its description, or
 * undefined if the seed draws one that does not apply. Throws if a builder refuses it.
 */
export function randomEdit(library: Library, seed: number): string | undefined {
  const random = new Random(seed);
  const edit = random.pick(EDITS.flatMap(([weight, edit]) => Array<Edit>(weight).fill(edit)));
  try {
    return edit(new Material(library, random));
  } catch (error) {
    if (error instanceof NoChoice) return undefined;
    throw error;
  }
}
