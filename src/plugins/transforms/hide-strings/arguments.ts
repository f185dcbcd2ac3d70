/** What the expression around a constant does with it. */
import type { Class, Context, Member, Node } from "../../../kernel/index.ts";

/** The methods of collections that look for their argument. */
const LOOKUPS = new Set([
  ...["[]", "[]=", "containsKey", "containsValue", "putIfAbsent", "update"],
  ...["contains", "lookup", "indexOf", "lastIndexOf", "remove"],
]);

/** The functions of the SDK that read a collection and do not keep it. Spreads are compiled to some of them. */
const READERS = /^dart:(core|collection)#(print|\w*(List|Set|Map)\.(of|from|unmodifiable|addAll))$/;

/** The call that the node is an argument of. */
function callOf({ ancestors }: Context): Node | undefined {
  const depth = ancestors.at(-1)?.kind === "NamedExpression" ? 2 : 1;
  return ancestors.at(-depth)?.kind === "Arguments" ? ancestors.at(-depth - 1) : undefined;
}

/** Whether it is compared, switched on or used as a key. For a collection, all of those go by identity. */
export function isCompared(node: Node, at: Context): boolean {
  const { parent } = at;
  if (parent?.kind === "EqualsCall" || parent?.kind === "CaseValue") return true;
  if (parent && "key" in parent) return parent.key === node;
  const call = callOf(at);
  if (call?.kind !== "InstanceInvocation" && call?.kind !== "DynamicInvocation") return false;
  if (call.arguments.positional[0] !== node) return false;
  // A set literal is compiled to calls of `add`.
  return LOOKUPS.has(call.name) || ("target" in call && String(call.target) === "dart:core#Set.add");
}

/** Whether only the contents of a collection are used here, so that the object itself goes nowhere. */
export function isOnlyRead(node: Node, at: Context): boolean {
  const { parent } = at;
  if (parent?.kind === "InstanceInvocation" || parent?.kind === "InstanceGet")
    return parent.receiver === node;
  // Each use of a const variable has a copy of its value.
  if (parent?.kind === "Variable") return parent.isConst;
  if (parent?.kind === "ForInStatement" || parent?.kind === "StringConcatenation") return true;
  const call = callOf(at);
  return call !== undefined && "target" in call && READERS.test(String(call.target));
}

/** Whether it is an argument, or a default, that the compiler records for link hooks and for the icon fonts. */
export function isRecorded(at: Context): boolean {
  const call = callOf(at);
  if (call?.kind === "StaticInvocation" || call?.kind === "ConstructorInvocation")
    return !call.target.library.name.startsWith("dart:") && recordsUses(call.target.declaration as Member);
  const isDefault = at.parent?.kind === "Variable" && at.ancestors.at(-2)?.kind === "FunctionNode";
  return isDefault && recordsUses(at.member);
}

function recordsUses(member: Member | undefined): boolean {
  const creates =
    member?.kind === "Constructor" || (member?.kind === "Procedure" && member.procedureKind === "factory");
  return hasRecordUse(member) || (creates && hasRecordUse(member.enclosingClass));
}

function hasRecordUse(declaration: Member | Class | undefined): boolean {
  return (declaration?.annotations ?? []).some((annotation) => {
    const constant = "constant" in annotation ? annotation.constant : undefined;
    return constant?.kind === "InstanceConstant" && constant.class.is("package:meta/meta.dart", "RecordUse");
  });
}
