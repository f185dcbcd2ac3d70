/** What a package exports, as plain data that holds no file names, comments or parameter names. */
export interface Surface {
  /** By entry point and name. */
  readonly exports: Record<string, Record<string, Export>>;
  /** The types that references lead to, exported or not. */
  readonly definitions: Record<string, Union>;
}

/** A class is both a value and a type. */
export interface Export {
  readonly value?: Union;
  readonly type?: Union;
  readonly deprecated?: true;
}

export type Union = readonly Case[];

/** A string is a primitive, a literal, or a type that is known only by its text. */
export type Case = string | Reference | Foreign | Variable | Shape;

export interface Reference {
  readonly ref: string;
}

/** A type of the language or of another package, such as `Promise<T>`. An intersection is `&<T, U>`. */
export interface Foreign {
  readonly foreign: string;
  readonly args: readonly Union[];
}

export interface Variable {
  readonly variable: string;
  readonly bound: Union;
}

/** An object, a function or a tuple. What is optional has the case `undefined`. */
export interface Shape {
  readonly members: Record<string, Union>;
  /** The members that can be assigned. */
  readonly writable?: readonly string[];
  readonly calls?: readonly Signature[];
  readonly constructs?: readonly Signature[];
  readonly tuple?: true;
  readonly class?: true;
  /** For an instance of a generic type, how it is written. */
  readonly label?: string;
}

export interface Signature {
  /** By position, with `...` for the rest. */
  readonly parameters: Record<string, Union>;
  readonly returns: Union;
}

export const isReference = (it: Case): it is Reference => typeof it === "object" && "ref" in it;
export const isForeign = (it: Case): it is Foreign => typeof it === "object" && "foreign" in it;
export const isVariable = (it: Case): it is Variable => typeof it === "object" && "variable" in it;
export const isShape = (it: Case): it is Shape => typeof it === "object" && "members" in it;

export function sortedEntries<T>(record: Record<string, T>): [string, T][] {
  return Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
}
