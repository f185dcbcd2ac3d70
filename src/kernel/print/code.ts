import type { Expression, Node, Statement } from "../schema/nodes.ts";
import type { Kind, ValueKind } from "../schema/schema.ts";
import type { DeclarationKind } from "./declarations.ts";
import { commas, double, quote, type Templates, type Text, words } from "./text.ts";

/** Kinds whose text needs brackets when it is an operand. */
const LOOSE = /Set$|^(Equals|Logical|Conditional|Is|As|Throw|Await|Let|Not$|FunctionExpression)/;
const BINARY_OPERATOR = /^[-+*/%~&|^<>=]+$/;

const isInfix = (node: Expression): boolean =>
  (node.kind === "InstanceInvocation" || node.kind === "DynamicInvocation") &&
  BINARY_OPERATOR.test(node.name) &&
  node.arguments.positional.length === 1;

const operand = (node: Expression, t: Text): string =>
  LOOSE.test(node.kind) || isInfix(node) ? `(${t.of(node)})` : t.of(node);
const block = (node: Statement, t: Text): string => (node.kind === "Block" ? t.of(node) : t.braced([node]));
const constness = ({ isConst }: { isConst: boolean }): string => words({ const: isConst });

type Access = { receiver: Expression; name: string };
const get = (n: Access, t: Text): string => `${operand(n.receiver, t)}.${n.name}`;
const set = (n: Access & { value: Expression }, t: Text): string => `${get(n, t)} = ${t.of(n.value)}`;
const superGet = (n: Access): string => `super.${n.name}`;
const superSet = (n: Access & { value: Expression }, t: Text): string => `super.${n.name} = ${t.of(n.value)}`;
const superCall = (n: Access & { arguments: Node }, t: Text): string => `super.${n.name}${t.of(n.arguments)}`;
const tearOff = (
  n: Node<"StaticGet" | "StaticTearOff" | "ConstructorTearOff" | "RedirectingFactoryTearOff">,
  t: Text,
): string => t.reference(n.target);
const staticCall = (n: Node<"StaticInvocation" | "ConstructorInvocation">, t: Text): string =>
  constness(n) + t.reference(n.target) + t.of(n.arguments);
const constant = (n: Node<"ConstantExpression" | "FileUriConstantExpression">, t: Text): string =>
  t.constant(n.constant);
const joined = (n: { parts: Expression[] }, t: Text): string => `(${t.list(n.parts, " + ")})`;

function call(
  n: Node<"InstanceInvocation" | "DynamicInvocation" | "InstanceGetterInvocation">,
  t: Text,
): string {
  const receiver = operand(n.receiver, t);
  if (isInfix(n)) return `${receiver} ${n.name} ${operand(n.arguments.positional[0] as Expression, t)}`;
  return n.name === "[]"
    ? `${receiver}[${t.list(n.arguments.positional)}]`
    : `${receiver}.${n.name}${t.of(n.arguments)}`;
}

export const codeTemplates: Templates<Exclude<Kind, DeclarationKind | ValueKind>> = {
  NullLiteral: () => "null",
  BoolLiteral: (n) => String(n.value),
  IntLiteral: (n) => String(n.value),
  DoubleLiteral: (n) => double(n.value),
  StringLiteral: (n) => quote(n.value),
  SymbolLiteral: (n) => `#${n.value}`,
  TypeLiteral: (n, t) => t.of(n.type),
  StringConcatenation(n, t) {
    let text = "";
    for (const part of n.parts)
      text += part.kind === "StringLiteral" ? quote(part.value).slice(1, -1) : `\${${t.of(part)}}`;
    return `"${text}"`;
  },
  ListLiteral: (n, t) => `${constness(n)}<${t.of(n.elementType)}>[${t.list(n.elements)}]`,
  SetLiteral: (n, t) => `${constness(n)}<${t.of(n.elementType)}>{${t.list(n.elements)}}`,
  MapLiteral: (n, t) => `${constness(n)}${t.angled([n.keyType, n.valueType])}{${t.list(n.entries)}}`,
  RecordLiteral: (n, t) => `${constness(n)}(${commas(t.list(n.positional), t.list(n.named))})`,
  ConstantExpression: constant,
  FileUriConstantExpression: constant,
  ThisExpression: () => "this",
  VariableGet: (n, t) => t.name(n.variable, "#t"),
  VariableSet: (n, t) => `${t.name(n.variable, "#t")} = ${t.of(n.value)}`,
  StaticGet: tearOff,
  StaticSet: (n, t) => `${t.reference(n.target).slice(0, -1)} = ${t.of(n.value)}`,
  StaticInvocation: staticCall,
  ConstructorInvocation: staticCall,
  InstanceGet: get,
  InstanceTearOff: get,
  InstanceSet: set,
  InstanceInvocation: call,
  DynamicGet: get,
  DynamicSet: set,
  DynamicInvocation: call,
  SuperPropertyGet: superGet,
  SuperPropertySet: superSet,
  SuperMethodInvocation: superCall,
  FunctionInvocation: (n, t) => operand(n.receiver, t) + t.of(n.arguments),
  LocalFunctionInvocation: (n, t) => t.name(n.variable, "#t") + t.of(n.arguments),
  RecordIndexGet: (n, t) => `${operand(n.receiver, t)}.$${n.index + 1}`,
  RecordNameGet: get,
  EqualsNull: (n, t) => `${operand(n.operand, t)} == null`,
  EqualsCall: (n, t) => `${operand(n.left, t)} == ${operand(n.right, t)}`,
  Not: (n, t) => `!${operand(n.operand, t)}`,
  NullCheck: (n, t) => `${operand(n.operand, t)}!`,
  LogicalExpression: (n, t) => `${operand(n.left, t)} ${n.operator} ${operand(n.right, t)}`,
  ConditionalExpression: (n, t) => `${operand(n.condition, t)} ? ${t.of(n.whenTrue)} : ${t.of(n.whenFalse)}`,
  IsExpression: (n, t) => `${operand(n.operand, t)} is ${t.of(n.type)}`,
  AsExpression: (n, t) => `${operand(n.operand, t)} as ${t.of(n.type)}`,
  Throw: (n, t) => `throw ${t.of(n.operand)}`,
  Rethrow: () => "rethrow",
  AwaitExpression: (n, t) => `await ${operand(n.operand, t)}`,
  FunctionExpression: (n, t) => t.of(n.function),
  Instantiation: (n, t) => operand(n.operand, t) + t.angled(n.types),
  Let: (n, t) => `let ${t.of(n.variable)} in ${t.of(n.body)}`,
  BlockExpression: (n, t) => `block ${t.braced([...n.statements, n.value])}`,
  LoadLibrary: (n) => `${n.dependency.prefix}.loadLibrary()`,
  CheckLibraryIsLoaded: (n) => `checkLoaded(${n.dependency.prefix})`,
  FileUriExpression: (n, t) => t.of(n.operand),
  InvalidExpression: (n) => `<invalid ${quote(n.message)}>`,
  StaticTearOff: tearOff,
  ConstructorTearOff: tearOff,
  RedirectingFactoryTearOff: tearOff,
  TypedefTearOff: (n, t) => `${t.angled(n.typeParameters)}.(${t.of(n.operand)}${t.angled(n.types)})`,
  FunctionTearOff: (n, t) => `${operand(n.receiver, t)}.call`,
  InstanceGetterInvocation: call,
  RedirectingFactoryInvocation: (n, t) => t.of(n.operand),
  AbstractSuperPropertyGet: superGet,
  AbstractSuperPropertySet: superSet,
  AbstractSuperMethodInvocation: superCall,
  ListConcatenation: joined,
  SetConcatenation: joined,
  MapConcatenation: joined,
  InstanceCreation: (n, t) => `${t.reference(n.class)}${t.angled(n.types)}{${t.list(n.fields)}}`,
  Arguments: (n, t) => `${t.angled(n.types)}(${commas(t.list(n.positional), t.list(n.named))})`,
  NamedExpression: (n, t) => `${n.name}: ${t.of(n.value)}`,
  MapEntry: (n, t) => `${t.of(n.key)}: ${t.of(n.value)}`,
  FieldValue: (n, t) => `${n.field.name}: ${t.of(n.value)}`,

  ExpressionStatement: (n, t) => `${t.of(n.expression)};`,
  Block: (n, t) => t.braced(n.statements),
  AssertBlock: (n, t) => `assert ${t.braced(n.statements)}`,
  EmptyStatement: () => ";",
  AssertStatement: (n, t) => `assert(${t.of(n.condition)}${t.after(", ", n.message)});`,
  LabeledStatement: (n, t) => `${t.name(n, "#L")}: ${t.of(n.body)}`,
  BreakStatement: (n, t) => `break ${t.name(n.target, "#L")};`,
  WhileStatement: (n, t) => `while (${t.of(n.condition)}) ${block(n.body, t)}`,
  DoStatement: (n, t) => `do ${block(n.body, t)} while (${t.of(n.condition)});`,
  ForStatement: (n, t) =>
    `for (${t.list(n.variables)}; ${t.of(n.condition)}; ${t.list(n.updates)}) ${block(n.body, t)}`,
  ForInStatement: (n, t) =>
    `${words({ await: n.isAsync })}for (${t.of(n.variable)} in ${t.of(n.iterable)}) ${block(n.body, t)}`,
  SwitchStatement: (n, t) => `switch (${t.of(n.expression)}) ${t.braced(n.cases)}`,
  SwitchCase: (n, t) =>
    `${t.name(n, "#L")}: ${t.list(n.values, "")}${words({ "default:": n.isDefault })}${block(n.body, t)}`,
  CaseValue: (n, t) => `case ${t.of(n.value)}: `,
  ContinueSwitchStatement: (n, t) => `continue ${t.name(n.target, "#L")};`,
  IfStatement({ condition, whenTrue, whenFalse }, t) {
    const start = `if (${t.of(condition)}) ${block(whenTrue, t)}`;
    if (whenFalse.kind === "EmptyStatement") return start;
    return `${start} else ${whenFalse.kind === "IfStatement" ? t.of(whenFalse) : block(whenFalse, t)}`;
  },
  ReturnStatement: (n, t) => `return${t.after(" ", n.value)};`,
  TryCatch: (n, t) => `try ${block(n.body, t)} ${t.list(n.catches, " ")}`,
  Catch: (n, t) =>
    `on ${t.of(n.guard)} catch (${commas(t.of(n.exception), t.of(n.stackTrace))}) ${block(n.body, t)}`,
  TryFinally: (n, t) => `try ${block(n.body, t)} finally ${block(n.finalizer, t)}`,
  YieldStatement: (n, t) => `yield${n.isYieldStar ? "*" : ""} ${t.of(n.value)};`,
  VariableDeclaration: (n, t) => `${t.of(n.variable)};`,
  FunctionDeclaration: (n, t) =>
    `${t.of(n.function.returnType)} ${t.name(n.variable, "#t")}${t.of(n.function)}`,
};
