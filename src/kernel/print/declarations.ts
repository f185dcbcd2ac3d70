import type { FunctionNode } from "../model/function.ts";
import type { declarations, initializers, members } from "../schema/declarations.ts";
import type { Expression, Node } from "../schema/nodes.ts";
import { parameterList, quote, type Templates, type Text, words } from "./text.ts";

export type DeclarationKind = keyof (typeof declarations & typeof members & typeof initializers);

function annotated(
  { annotations }: { annotations: readonly Expression[] },
  t: Text,
  separator = t.newline,
): string {
  return annotations.map((annotation) => `@${t.of(annotation).replace(/^const /, "")}${separator}`).join("");
}

const clause = (word: string, nodes: readonly Node[], t: Text): string =>
  nodes.length > 0 ? ` ${word} ${t.list(nodes)}` : "";
const head = (n: FunctionNode, t: Text): string => t.angled(n.typeParameters) + parameterList(n, t);

function body({ asyncMarker, redirectsTo, body }: FunctionNode, t: Text): string {
  if (redirectsTo) return ` = ${t.of(redirectsTo)};`;
  if (!body || body.kind === "EmptyStatement") return ";";
  return `${asyncMarker === "sync" ? "" : ` ${asyncMarker}`} ${body.kind === "Block" ? t.of(body) : t.braced([body])}`;
}

const extensionMember = (n: Node<"ExtensionMember" | "ExtensionTypeMember">): string =>
  `${words({ static: n.isStatic })}${n.memberKind} ${n.name || "new"} = ${(n.member ?? n.tearOff)?.name};`;

export const declarationTemplates: Templates<DeclarationKind> = {
  Library(n, t) {
    const header = [
      `${annotated(n, t)}library ${quote(n.uri)};`,
      ...[...n.dependencies, ...n.parts].map((line) => t.of(line)),
    ];
    const own = [
      ...n.typedefs,
      ...n.classes,
      ...n.extensions,
      ...n.extensionTypes,
      ...n.fields,
      ...n.procedures,
    ];
    return `${[header.join("\n"), ...own.map((declaration) => t.of(declaration))].join("\n\n")}\n`;
  },
  LibraryDependency: (n, t) =>
    `${n.isExport ? "export" : "import"} ${quote(n.target.name)}${n.isDeferred ? " deferred" : ""}${n.prefix && ` as ${n.prefix}`}${t.list(n.combinators, "")};`,
  Combinator: (n) => ` ${n.isShow ? "show" : "hide"} ${n.names.join(", ")}`,
  LibraryPart: (n) => `part ${quote(n.uri)};`,
  Typedef: (n, t) => `${annotated(n, t)}typedef ${n.name}${t.angled(n.typeParameters)} = ${t.of(n.type)};`,
  Class(n, t) {
    const modifiers = words({
      abstract: n.isAbstract && !n.isMixinDeclaration,
      sealed: n.isSealed,
      base: n.isBase,
      interface: n.isInterface,
      final: n.isFinal,
      mixin: n.isMixinClass,
    });
    const keyword = n.isEnum ? "enum" : n.isMixinDeclaration ? "mixin" : "class";
    const parents =
      t.after(" extends ", n.supertype) +
      t.after(" with ", n.mixedInType) +
      clause("implements", n.interfaces, t);
    return `${annotated(n, t)}${modifiers}${keyword} ${n.name}${t.angled(n.typeParameters)}${parents} ${t.braced(n.members)}`;
  },
  Extension: (n, t) =>
    `${annotated(n, t)}extension ${n.name}${t.angled(n.typeParameters)} on ${t.of(n.onType)} ${t.braced(n.members)}`,
  ExtensionTypeDeclaration: (n, t) =>
    `${annotated(n, t)}extension type ${n.name}${t.angled(n.typeParameters)}(${t.of(n.representationType)} ${n.representationName})${clause("implements", n.interfaces, t)} ${t.braced([...n.members, ...n.procedures])}`,
  ExtensionMember: extensionMember,
  ExtensionTypeMember: extensionMember,
  Field(n, t) {
    const modifiers = words({
      static: n.isStatic && !!n.enclosingClass,
      late: n.isLate,
      const: n.isConst,
      final: n.isFinal && !n.isConst,
    });
    return `${annotated(n, t)}${modifiers}${t.of(n.type)} ${n.name}${t.after(" = ", n.initializer)};`;
  },
  Constructor(n, t) {
    const modifiers = words({ synthetic: n.isSynthetic, external: n.isExternal, const: n.isConst });
    return `${annotated(n, t)}${modifiers}${n.reference.qualifiedName}${head(n.function, t)}${clause(":", n.initializers, t)}${body(n.function, t)}`;
  },
  Procedure(n, t) {
    const isFactory = n.procedureKind === "factory";
    const modifiers = words({
      [n.stubKind]: n.stubKind !== "regular",
      synthetic: n.isSynthetic,
      external: n.isExternal,
      abstract: n.isAbstract,
      static: n.isStatic && !isFactory && !!n.enclosingClass,
    });
    const role = words({
      get: n.procedureKind === "getter",
      set: n.procedureKind === "setter",
      operator: n.procedureKind === "operator",
    });
    const name = isFactory
      ? `factory ${n.reference.qualifiedName}`
      : `${t.of(n.function.returnType)} ${role}${n.name}`;
    return annotated(n, t) + modifiers + name + t.of(n.function);
  },
  FunctionNode: (n, t) => head(n, t) + body(n, t),
  FactoryRedirection: (n, t) => t.reference(n.target) + t.angled(n.types ?? []),
  Variable(n, t) {
    const modifiers = words({
      required: n.isRequired,
      covariant: n.isCovariant,
      late: n.isLate,
      const: n.isConst,
      final: n.isFinal,
    });
    return `${annotated(n, t, " ")}${modifiers}${t.of(n.type)} ${t.name(n, "#t")}${t.after(" = ", n.initializer)}`;
  },
  TypeParameter(n, t) {
    const bound = t.of(n.bound);
    return t.name(n, "#T") + (bound === "Object?" ? "" : ` extends ${bound}`);
  },

  InvalidInitializer: (n) => `<invalid ${quote(n.message)}>`,
  FieldInitializer: (n, t) => `${n.field.name} = ${t.of(n.value)}`,
  SuperInitializer: (n, t) => `super.${n.target.memberName}${t.of(n.arguments)}`,
  RedirectingInitializer: (n, t) => `this.${n.target.memberName}${t.of(n.arguments)}`,
  LocalInitializer: (n, t) => t.of(n.variable),
  AssertInitializer: (n, t) => t.of(n.statement).slice(0, -1),
};
