import type { Constant, Expression, Node, Shape } from "../schema/nodes.ts";
import type { Inspector, Visitor } from "../traverse/visitor.ts";
import { findAnnotation } from "./annotations.ts";
import type { Library } from "./library.ts";
import type { Reference } from "./reference.ts";
import type { Location } from "./source.ts";

/** What classes and members have in common. */
export abstract class Declared {
  declare readonly reference: Reference;
  declare fileUri: string;
  declare offset: number;
  declare annotations: Expression[];

  get library(): Library {
    return this.reference.library.declaration as Library;
  }

  /** Where its name is in the source. */
  get location(): Location | undefined {
    return this.reference.program.location(this.fileUri, this.offset);
  }

  /** A name for it that is the same on every machine and in every mode, such as `bin/app.dart#Cart.add`. */
  get path(): string {
    const { uri, path = uri } = this.library;
    return `${uri.startsWith("package:") ? uri : path}#${this.reference.qualifiedName}`;
  }

  /** The same as `reference.is`. */
  is(libraryUri: string, qualifiedName?: string): boolean {
    return this.reference.is(libraryUri, qualifiedName);
  }

  /** The value of its first annotation that is an instance of the class, or equals the constant, at `path`. */
  annotation(path: string): Constant | undefined {
    return findAnnotation(this.reference.program, this.annotations, path);
  }

  /** Like `Library.transform`, for this declaration alone. */
  transform(visitor: Visitor): void {
    if (this.library.acceptsEdits()) this.reference.program.walk(this as unknown as Node, visitor, true);
  }

  visit(visitor: Inspector): void {
    this.reference.program.walk(this as unknown as Node, visitor, false);
  }

  toString(): string {
    return this.reference.toString();
  }
}

export type DeclaredBase<K extends DeclaredKind> = new () => Declared & Shape<K>;
type DeclaredKind = "Class" | "Field" | "Constructor" | "Procedure";

/** The base of a class of declarations: it also has the properties that the schema gives its kind. */
export function declared<K extends DeclaredKind>(kind: K): DeclaredBase<K> {
  return class extends Declared {
    readonly kind = kind;
  } as DeclaredBase<K>;
}
