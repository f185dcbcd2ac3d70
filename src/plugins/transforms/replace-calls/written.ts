/**
 * A front end makes calls of its own for loops, collection literals and async code, and each makes different ones. They
 * are told from the calls that the source has by their form, since a kernel may hold no source text.
 */
import type { Builder, Context, Expression, Node, Variable } from "../../../kernel/index.ts";

export type Call = Node<
  "StaticInvocation" | "ConstructorInvocation" | "InstanceInvocation" | "FunctionInvocation"
>;

/** The iterator of a `for-in` loop, and the parts of the stream that dart2wasm makes for an `async*` function. */
const MACHINERY = /^(:(sync-)?for-iterator|#(forIterator|controller|paused|body))$/;

export function isWritten(call: Call, b: Builder, at: Context): boolean {
  if (at.member?.kind === "Procedure" && at.member.stubKind === "noSuchMethodForwarder") return false;
  if (fillsLiteral(call) || startsLiteral(call, b, at) || isAsyncResult(call, at)) return false;
  const variables = ["receiver" in call ? call.receiver : undefined, call.arguments.positional[0], at.parent];
  return !variables.some((node) => MACHINERY.test(variableOf(node)?.name ?? ""));
}

function variableOf(node: Node | undefined): Variable | undefined {
  if (node?.kind === "VariableGet" || node?.kind === "VariableSet") return node.variable;
  return node?.kind === "Variable" ? node : undefined;
}

/** Such as the `add` for each element of `[for (...) x]`. No call in the source gets this flag. */
const fillsLiteral = (node: Node | undefined): boolean =>
  node?.kind === "InstanceInvocation" && node.isInvariant;

/** `[...a]` has become `List.of(a)` in a temporary, which is only filled and then given as the value of a block. */
function startsLiteral(call: Call, b: Builder, { parent, member }: Context): boolean {
  const isTemporary = parent?.kind === "Variable" && parent.isSynthesized && parent.name === "";
  if (!isTemporary || !member || !isPlatformCall(call, "of")) return false;
  let isLiteral = true;
  b.visit(member, {
    VariableGet({ variable }, _, { parent: user }) {
      if (variable === parent) isLiteral &&= user?.kind === "BlockExpression" || fillsLiteral(user);
    },
  });
  return isLiteral;
}

/** dart2wasm has made `=> Future.value(4)` of `async => 4`. */
function isAsyncResult(call: Call, { function: within }: Context): boolean {
  const isLowered = within?.sourceAsyncMarker === "async" && within.asyncMarker === "sync";
  return isLowered && call.offset < 0 && isPlatformCall(call, "value");
}

const isPlatformCall = (call: Expression, name: string): boolean =>
  call.kind === "StaticInvocation" && call.target.name === name && call.target.libraryUri.startsWith("dart:");
