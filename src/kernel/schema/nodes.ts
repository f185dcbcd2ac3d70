/** The node types, derived from the schema. */
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { Library } from "../model/library.ts";
import type { Constructor, Field, Procedure } from "../model/members.ts";
import type { Reference } from "../model/reference.ts";
import type { Child, Choice, Computed, Flags, Leaf, List, Optional } from "./fields.ts";
import type { Category, categories, Kind, Schema, ValueKind } from "./schema.ts";

interface LeafValues {
  boolean: boolean;
  uint: number;
  int: bigint;
  double: number;
  offset: number;
  string: string;
  text: string;
  fileUri: string;
  self: Reference;
  reference: Reference;
  optionalReference: Reference | null;
  nameLibrary: Reference | null;
  constant: Constant;
  variable: Variable;
  label: Node<"LabeledStatement">;
  switchCase: Node<"SwitchCase">;
  typeParameter: TypeParameter;
  dependency: Node<"LibraryDependency">;
  closureId: number;
}

type Single<F> =
  F extends Leaf<infer Codec>
    ? LeafValues[Codec]
    : F extends Child<infer Name>
      ? NodeNamed<Name>
      : F extends Choice<infer Name>
        ? Name
        : never;
type Present<F> = F extends List<infer Item> ? Single<Item>[] : Single<F>;
type ValueOf<F> = F extends Optional<infer Item> ? Present<Item> | null : Present<F>;

type FieldsOf<K extends Kind> = Schema[K]["fields"];
type FlagNames<F> = F extends { flags: Flags<infer Name> } ? Name : never;
type Unlisted = Flags | Computed | Leaf<"closureId">;

/** The properties of a kind of node. */
export type Properties<K extends Kind> = {
  -readonly [Key in keyof FieldsOf<K> as FieldsOf<K>[Key] extends Unlisted ? never : Key]: ValueOf<
    FieldsOf<K>[Key]
  >;
} & { [Name in FlagNames<FieldsOf<K>>]: boolean };

type Frozen<T> = { readonly [Key in keyof T]: T[Key] extends (infer Item)[] ? readonly Item[] : T[Key] };

export type Shape<K extends Kind> = { readonly kind: K } & Properties<K>;

/** The kinds that have methods. All others are plain objects. */
interface Classes {
  Library: Library;
  Class: Class;
  Field: Field;
  Constructor: Constructor;
  Procedure: Procedure;
  FunctionNode: FunctionNode;
}

/** A node of one kind, such as `Node<"StaticInvocation">`, or of any. */
export type Node<K extends Kind = Kind> = K extends keyof Classes
  ? Classes[K]
  : K extends ValueKind
    ? Frozen<Shape<K>>
    : Shape<K>;

/** A node of the kind or category `Name`. */
export type NodeNamed<Name> = Name extends Category
  ? Node<keyof (typeof categories)[Name] & Kind>
  : Name extends Kind
    ? Node<Name>
    : never;

export type Expression = NodeNamed<"Expression">;
export type Statement = NodeNamed<"Statement">;
export type Initializer = NodeNamed<"Initializer">;
export type DartType = NodeNamed<"DartType">;
export type Constant = NodeNamed<"Constant">;
export type Member = Field | Constructor | Procedure;
export type Declaration =
  Library | Class | Member | Node<"Typedef" | "Extension" | "ExtensionTypeDeclaration">;
export type Variable = Node<"Variable">;
export type TypeParameter = Node<"TypeParameter">;
export type Arguments = Node<"Arguments">;
export type InterfaceType = Node<"InterfaceType">;
export type FunctionType = Node<"FunctionType">;
