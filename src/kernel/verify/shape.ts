/** Checks that each property holds what the schema says. TypeScript checks that too, but a plugin may be in JavaScript. */
import { MAX_UINT } from "../binary/bytes.ts";
import { tooDeep } from "../errors.ts";
import type { Backend } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import type { Field, LeafCodec } from "../schema/fields.ts";
import { kinds, kindsOf, MAX_DEPTH, schema } from "../schema/schema.ts";
import { cannotTake, type Fault } from "./faults.ts";
import type { Root } from "./rules.ts";

type Holder = Readonly<Record<string, unknown>>;

/** One property, with its lists and optionals unwrapped. */
interface Slot {
  readonly key: string;
  readonly isOptional: boolean;
  readonly isList: boolean;
  readonly expected: string;
  readonly accepts: (value: unknown) => boolean;
  readonly descends: boolean;
}

type Expectation = [expected: string, accepts: (value: unknown) => boolean];

const kindOf = (value: unknown): unknown => (value as Holder | null | undefined)?.kind;
const ofType = (type: string): Expectation => [`a ${type}`, (value) => typeof value === type];
const isReference = (value: unknown): boolean => kindOf(value) === "Reference";
const wholeFrom = (least: number): Expectation => [
  `a whole number from ${least}`,
  (value) => Number.isInteger(value) && (value as number) >= least && (value as number) < MAX_UINT,
];

function ofKind(name: string): Expectation {
  const allowed = new Set<unknown>(kindsOf(name));
  return [withArticle(name), (value) => allowed.has(kindOf(value))];
}

const withArticle = (name: string): string => `${/^[AEIOU]/.test(name) ? "an" : "a"} ${name}`;

const LEAVES: Record<LeafCodec, Expectation> = {
  boolean: ofType("boolean"),
  double: ofType("number"),
  string: ofType("string"),
  text: ofType("string"),
  fileUri: ofType("string"),
  uint: wholeFrom(0),
  offset: wholeFrom(-1),
  closureId: ["a whole number", (value) => value === undefined || wholeFrom(0)[1](value)],
  int: ["a bigint of 64 bits", (value) => typeof value === "bigint" && BigInt.asIntN(64, value) === value],
  self: ["a Reference", isReference],
  reference: ["a Reference", isReference],
  optionalReference: ["a Reference or null", (value) => value === null || isReference(value)],
  nameLibrary: ["a Reference or null", (value) => value === null || isReference(value)],
  constant: ofKind("Constant"),
  variable: ofKind("Variable"),
  label: ofKind("LabeledStatement"),
  switchCase: ofKind("SwitchCase"),
  typeParameter: ofKind("TypeParameter"),
  dependency: ofKind("LibraryDependency"),
};

/** Properties for which the SDK's reader accepts fewer values than the schema does. */
const NARROWER: Readonly<Record<string, readonly string[]>> = {
  "AssertInitializer.statement": ["AssertStatement"],
  "ConditionalExpression.type": kindsOf("DartType"),
  "EqualsCall.functionType": ["FunctionType"],
  "FunctionInvocation.functionType": ["FunctionType", "DynamicType"],
  "InstanceInvocation.functionType": ["FunctionType"],
  "IntersectionType.left": ["TypeParameterType"],
  "LocalFunctionInvocation.functionType": ["FunctionType"],
  "RecordConstant.recordType": ["RecordType"],
  "RecordIndexGet.recordType": ["RecordType"],
  "RecordLiteral.recordType": ["RecordType"],
  "RecordNameGet.recordType": ["RecordType"],
};

/** The kinds that the VM's front end lowers, and another's does not. */
const UNLOWERED: Record<Backend, readonly unknown[]> = {
  vm: [],
  dart2js: ["ForInStatement", "SetLiteral", "InstanceGetterInvocation"],
  dart2wasm: ["SetLiteral"],
};

function narrowed(kind: string, slot: Slot): Slot {
  const allowed: readonly unknown[] | undefined = NARROWER[`${kind}.${slot.key}`];
  if (!allowed) return slot;
  const expected = allowed.length > 2 ? slot.expected : withArticle(allowed.join(" or "));
  return { ...slot, isOptional: false, expected, accepts: (value) => allowed.includes(kindOf(value)) };
}

function slotOf(key: string, field: Field, isOptional = false, isList = false): Slot[] {
  if ("item" in field)
    return slotOf(key, field.item, isOptional || field.is === "optional", isList || field.is === "list");
  if (field.is === "computed" || field.is === "flags") return [];
  const [expected, accepts]: Expectation =
    field.is === "choice"
      ? [`one of ${field.names.join(", ")}`, (value) => field.names.includes(value as string)]
      : field.is === "leaf"
        ? LEAVES[field.codec]
        : ofKind(field.name);
  const descends = field.is === "child" || (field.is === "leaf" && field.codec === "constant");
  return [{ key, isOptional, isList, expected, accepts, descends }];
}

let specs: ReadonlyMap<unknown, { readonly slots: Slot[]; readonly lowered: string | undefined }> | undefined;

function show(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (typeof kindOf(value) === "string") return withArticle(kindOf(value) as string);
  return typeof value === "string"
    ? JSON.stringify(value)
    : typeof value === "function"
      ? "a function"
      : String(value);
}

/** A cycle of bounds would send the rules into an endless loop. */
function isOwnBound(parameter: Holder): boolean {
  const seen = new Set<Holder>();
  for (
    let next: Holder | undefined = parameter;
    next;
    next = (next.bound as Holder | undefined)?.parameter as Holder | undefined
  )
    if (seen.size === seen.add(next).size) return true;
  return false;
}

export function shapeFaults(root: Root): Fault[] {
  specs ??= new Map(
    kinds.map((kind) => {
      const { fields, lowered } = schema[kind];
      const slots = Object.entries(fields).flatMap(([key, field]) => slotOf(key, field));
      return [kind, { lowered, slots: slots.map((slot) => narrowed(kind, slot)) }];
    }),
  );
  const { backend } = root.reference.program;
  const faults: Fault[] = [];
  const seenConstants = new Set<unknown>();

  function check(node: Holder, around: Reference, depth: number): void {
    const owner = isReference(node.reference) ? (node.reference as Reference) : around;
    if (depth > MAX_DEPTH) throw tooDeep(owner);
    const { slots = [], lowered } = specs?.get(node.kind) ?? {};
    if (lowered && !UNLOWERED[backend].includes(node.kind))
      faults.push({
        owner,
        message: `${cannotTake(backend)} ${show(node)}; the front end lowers it.`,
        hint: lowered,
      });
    if (node.kind === "TypeParameter" && isOwnBound(node))
      faults.push({
        owner,
        message: `The type parameter ${node.name} is its own bound.`,
        hint: "Give it another.",
      });
    for (const slot of slots) {
      const value = node[slot.key];
      if (value === null && slot.isOptional) continue;
      if (!slot.isList) {
        if (holds(node, slot, value, owner)) check(value as Holder, owner, depth + 1);
      } else if (Array.isArray(value)) {
        for (const item of value) if (holds(node, slot, item, owner)) check(item, owner, depth + 1);
      } else {
        report(node, slot.key, value, "a list", owner);
      }
    }
  }

  /** Whether the value is a node that has yet to be checked. */
  function holds(node: Holder, slot: Slot, value: unknown, owner: Reference): boolean {
    if (!slot.accepts(value)) return report(node, slot.key, value, slot.expected, owner);
    if (slot.accepts !== LEAVES.constant[1]) return slot.descends;
    return seenConstants.size < seenConstants.add(value).size;
  }

  function report(node: Holder, key: string, value: unknown, expected: string, owner: Reference): false {
    const hint =
      "Make nodes with the builder. b.statement() and b.value() convert; a member's name is member.reference.";
    faults.push({ owner, message: `${node.kind}.${key} holds ${show(value)}, but needs ${expected}.`, hint });
    return false;
  }

  check(root as unknown as Holder, root.reference, 1);
  return faults;
}
