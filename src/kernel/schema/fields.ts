/**
 * The vocabulary of the schema. A node is a list of fields in the order of its bytes; the node types,
 * the reader, the writer, the walker and the verifier's shape check all follow from that list.
 */

/** The decoder and the encoder each have a method of this name. */
export type LeafCodec =
  | "boolean"
  | "uint"
  | "int"
  | "double"
  | "offset"
  | "string"
  | "text"
  | "fileUri"
  | "self"
  | "reference"
  | "optionalReference"
  | "nameLibrary"
  | "constant"
  | "variable"
  | "label"
  | "switchCase"
  | "typeParameter"
  | "dependency"
  | "closureId";

/** Declarations that the format refers to by their place on a stack, and this library by identity. */
export type Stack = "variables" | "labels" | "switchCases" | "typeParameters" | "dependencies";

export interface Leaf<Codec extends LeafCodec = LeafCodec> {
  readonly is: "leaf";
  readonly codec: Codec;
}

/** A nested node: one kind, or any kind of a category such as `Expression`. */
export interface Child<Name extends string = string> {
  readonly is: "child";
  readonly name: Name;
}

export interface ListOptions {
  /** The items go on this stack before any is read, so that they can refer to each other. */
  readonly declares?: Stack;
  /** The position of each item is repeated in the trailer of the enclosing node. */
  readonly indexed?: "classes" | "procedures";
  /** The parameters of the node's `function` are in scope again. */
  readonly seesParameters?: true;
}

export interface List<Item extends Field = Field> extends ListOptions {
  readonly is: "list";
  readonly item: Item;
}

export interface Optional<Item extends Field = Field> {
  readonly is: "optional";
  readonly item: Item;
  /** Left undecoded until it is first used, where the file says how long it is. */
  readonly lazy?: true;
}

/** One byte that picks a name. */
export interface Choice<Name extends string = string> {
  readonly is: "choice";
  readonly names: readonly Name[];
}

/** JavaScript that computes a value from the `node`, for what the format stores twice. */
export interface Computed {
  readonly is: "computed";
  readonly code: string;
}

/** A bit set, lowest bit first. Each name becomes a boolean property of the node. */
export interface Flags<Name extends string = string> {
  readonly is: "flags";
  readonly width: "byte" | "uint";
  readonly bits: readonly (Name | Computed)[];
}

export type Field = Leaf | Child | List | Optional | Choice | Flags | Computed;

/** One way of writing a node. The fields that it implies take no bytes. */
export interface Form {
  readonly tag?: number;
  readonly implies?: Readonly<Record<string, boolean | readonly [] | Computed>>;
}

export interface NodeOptions {
  /** The writer takes the first that fits. */
  readonly forms?: readonly Form[];
  /** Tags that carry part of the node in themselves; the decoder and encoder have a method for the kind. */
  readonly packedTags?: readonly number[];
  /** What is pushed on these stacks inside the node is popped at its end. */
  readonly scopes?: readonly Stack[];
  /** These stacks start empty inside the node. */
  readonly restarts?: readonly Stack[];
  /** The node itself goes on a stack: a label before its fields, a variable after them. */
  readonly declares?: "labels" | "variables";
  /** Ends with a table of the positions of its `indexed` lists. */
  readonly trailer?: true;
  /** This field and the rest are left undecoded until one is used. The trailer says where they end. */
  readonly lazyFrom?: string;
  /** Starts at the same byte as its first child, so metadata at that position is the child's. */
  readonly transparent?: true;
  /** The front end replaces it before the VM sees it. Says what to write instead. */
  readonly lowered?: string;
}

export type Fields = Readonly<Record<string, Field>>;

export interface NodeSpec<F extends Fields = Fields> extends NodeOptions {
  readonly fields: F;
}

/** A node that starts with a tag byte. */
export function node<const F extends Fields>(tag: number, fields: F, options?: NodeOptions): NodeSpec<F> {
  return { forms: [{ tag }], ...options, fields };
}

/** A node that needs no tag, because only it can stand where it does, or that lists its own forms. */
export function record<const F extends Fields>(fields: F, options?: NodeOptions): NodeSpec<F> {
  return { forms: [{}], ...options, fields };
}

export const leaf = <Codec extends LeafCodec>(codec: Codec): Leaf<Codec> => ({ is: "leaf", codec });
export const child = <Name extends string>(name: Name): Child<Name> => ({ is: "child", name });
export const computed = (code: string): Computed => ({ is: "computed", code });

export function list<Item extends Field>(item: Item, options?: ListOptions): List<Item> {
  return { is: "list", item, ...options };
}

export function optional<Item extends Field>(item: Item, options?: { lazy: true }): Optional<Item> {
  return { is: "optional", item, ...options };
}

export function choice<const Name extends string>(...names: Name[]): Choice<Name> {
  return { is: "choice", names };
}

export function flags<const Name extends string>(
  width: Flags["width"],
  ...bits: (Name | Computed)[]
): Flags<Name> {
  return { is: "flags", width, bits };
}

export const boolean = leaf("boolean");
export const uint = leaf("uint");
export const string = leaf("string");
export const offset = leaf("offset");
export const fileUri = leaf("fileUri");
export const reference = leaf("reference");
export const optionalReference = leaf("optionalReference");
export const constant = leaf("constant");

export const expression = child("Expression");
export const statement = child("Statement");
export const type = child("DartType");
export const variable = child("Variable");
export const annotations = list(expression);
export const typeParameters = list(child("TypeParameter"), { declares: "typeParameters" });

/** The name of a member. A private one also says whose it is. */
export const memberName = { name: string, nameLibrary: leaf("nameLibrary") };
