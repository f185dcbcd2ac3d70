import type { LibrarySlot } from "../binary/library-slot.ts";
import {
  addClass,
  addField,
  addProcedure,
  type ClassSpec,
  type FieldSpec,
  type ProcedureSpec,
} from "../builders/declarations.ts";
import { readOnlyLibrary } from "../errors.ts";
import { declarations } from "../schema/declarations.ts";
import type { Declaration, Member, Shape } from "../schema/nodes.ts";
import type { Inspector, Visitor } from "../traverse/visitor.ts";
import type { Class } from "./class.ts";
import type { Field, Procedure } from "./members.ts";
import type { Reference } from "./reference.ts";

/** `earlier`: compiled before this hot reload, and running already. */
export type LibraryRole = "editable" | "earlier" | "platform";

const { flags, reference: _, ...stored } = declarations.Library.fields;

/** Forwards the properties of the schema to the decoded library, so that using any of them decodes it. */
class LazyLibrary {
  declare readonly slot: LibrarySlot;

  static {
    for (const name of [...Object.keys(stored), ...(flags.bits as string[])]) {
      Object.defineProperty(LazyLibrary.prototype, name, {
        get(this: LazyLibrary): unknown {
          return Reflect.get(this.slot.contents, name);
        },
        set(this: LazyLibrary, value: unknown): void {
          Reflect.set(this.slot.contents, name, value);
        },
      });
    }
  }
}

export class Library extends (LazyLibrary as unknown as new () => Shape<"Library">) {
  override readonly kind = "Library";
  override readonly reference: Reference;
  /** The URI that it is imported by, such as `package:app/main.dart`. */
  readonly uri: string;

  /** @internal */
  constructor(
    /** @internal */
    readonly slot: LibrarySlot,
    /** @internal */
    readonly role: LibraryRole,
  ) {
    super();
    this.reference = slot.reference;
    this.uri = slot.reference.name;
  }

  /** Where its file is in the project, such as `bin/app.dart`. Undefined for a library from elsewhere. */
  get path(): string | undefined {
    const { span, component } = this.slot;
    return span && this.reference.program.pathOf(component.sources.get(span.source).fileUri);
  }

  /** False for the platform's libraries, and during a hot reload for those that did not change. */
  get isEditable(): boolean {
    return this.role === "editable";
  }

  /** Top-level members, which include those of extensions, then the members of each class. */
  get members(): Member[] {
    return [
      ...this.fields,
      ...this.procedures,
      ...this.extensionTypes.flatMap(({ procedures }) => procedures),
      ...this.classes.flatMap(({ members }) => members),
    ];
  }

  /** Something that it declares or exports, such as `print`, `List` or `List.filled`. */
  find(qualifiedName: string): Declaration | undefined {
    return this.reference.program.index.lookUp(`${this.uri}#${qualifiedName}`, "derived");
  }

  /**
   * Calls the visitor for each node, children first, and puts what it returns in the node's place.
   * Does nothing in a library that a hot reload did not change.
   */
  transform(visitor: Visitor): void {
    if (this.acceptsEdits()) this.reference.program.walk(this, visitor, true);
  }

  /** Like `transform`, but only looks, so it works on any library. */
  visit(visitor: Inspector): void {
    this.reference.program.walk(this, visitor, false);
  }

  addField(spec: FieldSpec): Field {
    return addField(this, spec);
  }

  addProcedure<const Name extends string = never>(spec: ProcedureSpec<Name>): Procedure {
    return addProcedure(this, spec);
  }

  addClass(spec: ClassSpec): Class {
    return addClass(this, spec);
  }

  override toString(): string {
    return this.uri;
  }

  /** @internal */
  acceptsEdits(): boolean {
    if (this.role === "platform") throw readOnlyLibrary(this.uri);
    this.reference.program.journal.willEdit(this);
    return this.isEditable;
  }
}
