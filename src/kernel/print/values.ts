import type { DartType } from "../schema/nodes.ts";
import type { ValueKind } from "../schema/schema.ts";
import { commas, double, parameterList, quote, type Templates, words } from "./text.ts";

const mark = (type: DartType): string =>
  "nullability" in type && type.nullability === "nullable" ? "?" : "";

export const valueTemplates: Templates<ValueKind> = {
  InterfaceType: (n, t) => t.reference(n.class) + t.angled(n.types) + mark(n),
  FunctionType: (n, t) =>
    `${t.of(n.returnType)} Function${t.angled(n.typeParameters)}${parameterList(n, t)}${mark(n)}`,
  TypeParameterType: (n, t) => t.name(n.parameter, "#T") + mark(n),
  RecordType: (n, t) => parameterList({ ...n, requiredCount: n.positional.length }, t) + mark(n),
  ExtensionType: (n, t) => t.reference(n.declaration) + t.angled(n.types) + mark(n),
  FutureOrType: (n, t) => `FutureOr<${t.of(n.type)}>${mark(n)}`,
  IntersectionType: (n, t) => `${t.of(n.left)} & ${t.of(n.right)}`,
  TypedefType: (n, t) => t.reference(n.typedef) + t.angled(n.types) + mark(n),
  NeverType: (n) => `Never${mark(n)}`,
  NullType: () => "Null",
  DynamicType: () => "dynamic",
  VoidType: () => "void",
  InvalidType: () => "<invalid>",
  NamedType: (n, t) => `${words({ required: n.isRequired })}${t.of(n.type)} ${n.name}`,

  NullConstant: () => "null",
  BoolConstant: (n) => String(n.value),
  IntConstant: (n) => String(n.value),
  DoubleConstant: (n) => double(n.value),
  StringConstant: (n) => quote(n.value),
  SymbolConstant: (n) => `#${n.name}`,
  MapConstant: (n, t) => `const ${t.angled([n.keyType, n.valueType])}{${t.list(n.entries)}}`,
  ListConstant: (n, t) => `const <${t.of(n.elementType)}>[${t.constants(n.elements)}]`,
  SetConstant: (n, t) => `const <${t.of(n.elementType)}>{${t.constants(n.elements)}}`,
  InstanceConstant: (n, t) => `const ${t.reference(n.class)}${t.angled(n.types)}{${t.list(n.fields)}}`,
  RecordConstant: (n, t) => `const (${commas(t.constants(n.positional), t.list(n.named))})`,
  TypeLiteralConstant: (n, t) => t.of(n.type),
  InstantiationConstant: (n, t) => t.constant(n.tearOff) + t.angled(n.types),
  StaticTearOffConstant: (n, t) => t.reference(n.target),
  ConstructorTearOffConstant: (n, t) => t.reference(n.target),
  RedirectingFactoryTearOffConstant: (n, t) => t.reference(n.target),
  TypedefTearOffConstant: (n, t) =>
    `${t.angled(n.typeParameters)}.(${t.constant(n.tearOff)}${t.angled(n.types)})`,
  UnevaluatedConstant: (n, t) => `unevaluated(${t.of(n.expression)})`,
  ConstantEntry: (n, t) => `${t.constant(n.key)}: ${t.constant(n.value)}`,
  ConstantField: (n, t) => `${n.field.name}: ${t.constant(n.value)}`,
  NamedConstant: (n, t) => `${n.name}: ${t.constant(n.value)}`,
};
