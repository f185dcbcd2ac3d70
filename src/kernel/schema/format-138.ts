import { offset, optional, string, type, variable } from "./fields.ts";
import { byte, derived, type Format, fixed, type Place, wrapped } from "./layout.ts";
import type { Member, Node, Variable } from "./nodes.ts";

const VARIABLE_KINDS = {
  local: 155,
  late: 156,
  synthetic: 157,
  catch: 158,
  positional: 159,
  named: 160,
  this: 161,
  function: 162,
  const: 163,
} as const;
type VariableKind = keyof typeof VARIABLE_KINDS;

/** The SDK's reader casts a variable to the one kind that these places take. */
const KIND_BY_PLACE = new Map<Place, VariableKind>([
  ["FunctionNode.positional", "positional"],
  ["FunctionNode.named", "named"],
  ["FunctionNode.thisVariable", "this"],
  ["Field.thisVariable", "this"],
  ["Catch.exception", "catch"],
  ["Catch.stackTrace", "catch"],
  ["FunctionDeclaration.variable", "function"],
  ["Let.variable", "synthetic"],
  ["LocalInitializer.variable", "synthetic"],
]);

function kindOf({ name, isSynthesized, isLate, isConst }: Variable, place: Place): VariableKind {
  const forced = KIND_BY_PLACE.get(place);
  if (forced) return forced;
  if (isLate) return "late";
  // The value that an extension type's constructor builds is synthetic without the flag.
  if (isSynthesized || name === "" || name === "#this") return "synthetic";
  return isConst ? "const" : "local";
}

/** Only a synthetic variable and `this` may be without a name. */
function storedName(node: Variable, place: Place): string {
  return node.name || (["synthetic", "this"].includes(kindOf(node, place)) ? "" : "#unnamed");
}

/** The SDK's mixin transformation looks for `super` only in the members that are flagged as using it. */
function usesSuper(member: Member): boolean {
  if (!member.enclosingClass || (member.kind !== "Constructor" && member.isStatic)) return false;
  // The front end flags this method of every enum, though it holds no `super`.
  if (member.enclosingClass.isEnum && member.name === "_enumToString") return true;
  let isFound = false;
  const found = (): void => {
    isFound = true;
  };
  member.visit({ SuperPropertyGet: found, SuperPropertySet: found, SuperMethodInvocation: found });
  return isFound;
}

/** Only a `super(...)` that stands in the source counts. */
const callsSuper = ({ isSynthetic, initializers }: Node<"Constructor">): boolean =>
  !isSynthetic && initializers.some((call) => call.kind === "SuperInitializer" && !call.isSynthetic);

/** Scopes and captured contexts belong to an experiment that is off by default. */
const noContexts = fixed(0, "the front end's experiment with closure contexts");
const contextCount = { contextCount: noContexts };
const scope = { scope: noContexts };
const thisVariable = { thisVariable: derived(optional(variable), () => null) };
const declaration = wrapped(
  { tag: fixed(154), offset: derived(offset, (node: Variable) => node.offset), captured: noContexts },
  variable,
);

export const format138: Format = {
  version: 138,
  dart: "3.13",
  keepsUnknownFlags: true,
  layouts: {
    Variable: {
      before: {
        offset: { role: derived(byte, (node: Variable, place) => VARIABLE_KINDS[kindOf(node, place)]) },
      },
      changes: { name: derived(string, storedName) },
    },
    VariableDeclaration: {
      before: {
        variable: { offset: derived(offset, (node: Node<"VariableDeclaration">) => node.variable.offset) },
      },
      changes: { variable: declaration },
    },
    FunctionNode: {
      before: { typeParameters: contextCount, parameterCount: thisVariable },
      last: { ...scope, captured: noContexts },
    },
    Field: {
      before: { annotations: contextCount, initializer: thisVariable },
      last: scope,
      scopes: ["variables"],
    },
    Procedure: { moreFlags: (node) => (usesSuper(node) ? 1 << 11 : 0) },
    Constructor: { moreFlags: (node) => (callsSuper(node) || usesSuper(node) ? 1 << 4 : 0) },
    Block: { before: { statements: contextCount }, last: scope },
    BlockExpression: { before: { statements: contextCount }, last: scope },
    WhileStatement: { before: { condition: contextCount }, last: scope },
    ForStatement: {
      before: { variables: contextCount },
      changes: { variables: { is: "list", item: declaration } },
      last: scope,
    },
    ForInStatement: { before: { variable: contextCount }, last: scope },
    Catch: { before: { guard: contextCount }, last: scope },
    InstanceInvocation: {
      before: {
        target: {
          resultType: derived(type, ({ functionType }: Node<"InstanceInvocation">) =>
            functionType.kind === "FunctionType" ? functionType.returnType : functionType,
          ),
        },
      },
    },
  },
};
