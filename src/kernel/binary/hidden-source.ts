/**
 * What a format stores beyond the schema, as the compiled reader and writer see it. A value that the file has
 * and that could not be derived is kept on its node under a symbol, so that the node's properties stay the schema's.
 */
import type { Derived, StoredField, StoredSchema } from "../schema/layout.ts";
import type { Kind } from "../schema/schema.ts";

export class Hidden {
  /** The symbols and functions that the compiled text uses, by their names in it. */
  readonly bindings: Record<string, unknown> = { MORE_FLAGS: Symbol("flags") };
  readonly #ids = new Map<Derived, number>();

  constructor(readonly stored: StoredSchema) {}

  /** Statements that note `value`, which was read for `node`, unless it is the derived one. */
  keep(field: Derived, node: string, value: string): string {
    const id = this.#id(field);
    return `{ const derived = derive${id}(${node}, place);
      if (${value} !== derived) ${node}[KEPT${id}] = { derived, value: ${value} }; }`;
  }

  /** An expression for the value to write. */
  value(field: Derived, node: string): string {
    const id = this.#id(field);
    return `orKept(derive${id}(${node}, place), ${node}[KEPT${id}])`;
  }

  /** A statement that adds the flags that the format derives, if it has any for the kind. */
  deriveFlags(kind: Kind): string {
    const { moreFlags } = this.stored[kind];
    if (!moreFlags) return "";
    this.bindings[`${kind}Flags`] = moreFlags;
    return `if (io.isEditing) node[MORE_FLAGS] |= ${kind}Flags(node);`;
  }

  /** A statement that puts all the variables that a function declares in scope again. */
  restoreParameters(node: string): string {
    const lists = Object.entries(this.stored.FunctionNode.fields)
      .filter(([, field]) => holdsVariables(field))
      .map(([name, field]) =>
        field.is === "derived" ? `${this.value(field, node)} ?? []` : `${node}.${name}`,
      );
    return `io.variables = io.variables.concat(${lists});`;
  }

  /** What goes before the compiled text, which is given the `bindings`. */
  preamble(): string {
    return `const { ${Object.keys(this.bindings)} } = bindings;
      const orKept = (derived, kept) => (kept !== undefined && kept.derived === derived ? kept.value : derived);`;
  }

  #id(field: Derived): number {
    let id = this.#ids.get(field);
    if (id === undefined) {
      id = this.#ids.size;
      this.#ids.set(field, id);
      this.bindings[`derive${id}`] = field.derive;
      this.bindings[`KEPT${id}`] = Symbol("kept");
    }
    return id;
  }
}

function holdsVariables(field: StoredField | Derived["item"]): boolean {
  return "item" in field ? holdsVariables(field.item) : field.is === "child" && field.name === "Variable";
}
