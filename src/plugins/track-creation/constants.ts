import { type Constant, type Context, constantsEqual, type Location, type Node } from "../../kernel/index.ts";
import type { Tracking } from "./tracking.ts";

type Use = Node<"ConstantExpression" | "FileUriConstantExpression">;

/** A value that has a name, or is a default. Every use of it must stay the same object. */
interface Declared {
  /** The value without locations. */
  readonly plain: Constant;
  readonly value: Constant;
  /** Where the value is written out. Until that is found, where another declaration refers to it. */
  location: Location | undefined;
  isAlias: boolean;
  readonly names: Set<string>;
  located?: Constant;
}

/** The names before the arguments of what looks like a constructor call. */
const CALLEE = /[\w$.\s]+(?=[<(])/y;

/** A name that nothing follows. */
const ALIAS = /[\w$.]+\s*[;,)}\]]/y;

/**
 * Gives const objects their locations. The compiler has evaluated them, and put a copy of a const variable's
 * value wherever the variable is used, so those copies are recognised by value and get the declaration's location.
 */
export class ConstantLocator {
  readonly #tracking: Tracking;
  readonly #holdsTracked = new Map<Constant, boolean>();
  readonly #plain = new Map<Constant, Constant>();
  readonly #shapes = new Map<Constant, number>();
  readonly #shapeIds = new Map<string, number>();
  readonly #declared = new Map<number, Declared[]>();
  #hasScanned = false;

  constructor(tracking: Tracking) {
    this.#tracking = tracking;
  }

  holdsTracked(constant: Constant): boolean {
    return memo(this.#holdsTracked, constant, () => {
      return this.#isTracked(constant) || partsOf(constant).some((part) => this.holdsTracked(part));
    });
  }

  locate(use: Use, at: Context): Constant {
    if (this.#hasLocations(use.constant)) return use.constant;
    this.#scan();
    const declared = this.#find(use.constant);
    if (declared && (nameOf(at) !== undefined || !this.#isWrittenOut(use, declared, at)))
      return this.#valueOf(declared);
    return this.#stamp(use.constant, at.location, new Map());
  }

  /** Libraries that are running already come first, so that their constants keep the locations that they have. */
  #scan(): void {
    if (this.#hasScanned) return;
    this.#hasScanned = true;
    const { program } = this.#tracking;
    const running = program.allLibraries("!dart:**").filter(({ isEditable }) => !isEditable);
    const note = (use: Use, _: unknown, at: Context): void => {
      const { constant: value } = use;
      const name = nameOf(at);
      if (name === undefined || !this.holdsTracked(value)) return;
      let declared = this.#find(value);
      if (!declared) {
        const plain = this.#withoutLocations(value);
        declared = { plain, value, location: at.location, isAlias: true, names: new Set() };
        memo(this.#declared, this.#shapeOf(plain), () => []).push(declared);
      }
      declared.names.add(name);
      if (declared.isAlias && use.offset >= 0 && !this.#sourceAt(use, at, ALIAS))
        Object.assign(declared, { location: at.location, isAlias: false });
    };
    for (const library of running) {
      // Their bodies declare nothing that another library can use, and are not worth decoding.
      library.visit({
        ConstantExpression: note,
        Procedure: { enter: () => false },
      });
    }
    for (const library of program.libraries())
      library.visit({ ConstantExpression: note, FileUriConstantExpression: note });
  }

  /** Whether the source has a constructor call here that happens to equal a declared value. */
  #isWrittenOut(use: Use, { names }: Declared, at: Context): boolean {
    const callee = this.#isTracked(use.constant) ? this.#sourceAt(use, at, CALLEE) : undefined;
    return callee?.split(/[.\s]+/).every((word) => word === "" || !names.has(word)) ?? false;
  }

  #sourceAt({ offset }: Use, { fileUri }: Context, pattern: RegExp): string | undefined {
    const source = offset < 0 ? undefined : this.#tracking.program.source(fileUri ?? "");
    pattern.lastIndex = offset;
    return source && pattern.exec(source.text)?.[0];
  }

  #valueOf(declared: Declared): Constant {
    const { value, location } = declared;
    declared.located ??= this.#hasLocations(value) ? value : this.#stamp(value, location, new Map());
    return declared.located;
  }

  #stamp(constant: Constant, location: Location | undefined, done: Map<Constant, Constant>): Constant {
    const { field } = this.#tracking;
    const stamped = mapParts(constant, (part) => {
      if (!this.holdsTracked(part)) return part;
      return memo(done, part, () => {
        const declared = this.#find(part);
        return declared ? this.#valueOf(declared) : this.#stamp(part, location, done);
      });
    });
    if (!this.#isTracked(stamped)) return stamped;
    const value = this.#tracking.constant(location, stamped.class.name);
    return {
      ...stamped,
      fields: [...stamped.fields, { kind: "ConstantField", field: field.reference, value }],
    };
  }

  #find(constant: Constant): Declared | undefined {
    const plain = this.#withoutLocations(constant);
    return this.#declared
      .get(this.#shapeOf(plain))
      ?.find((declared) => constantsEqual(declared.plain, plain));
  }

  /** True after the compiler's own tracker, and in libraries that are running already. */
  #hasLocations(constant: Constant): boolean {
    return this.#withoutLocations(constant) !== constant;
  }

  #withoutLocations(constant: Constant): Constant {
    if (!this.holdsTracked(constant)) return constant;
    return memo(this.#plain, constant, () => {
      const plain = mapParts(constant, (part) => this.#withoutLocations(part));
      if (!this.#isTracked(plain)) return plain;
      const fields = plain.fields.filter(({ field }) => field !== this.#tracking.field.reference);
      return fields.length < plain.fields.length ? { ...plain, fields } : plain;
    });
  }

  /** A number that equal constants share, and few others do. */
  #shapeOf(constant: Constant): number {
    return memo(this.#shapes, constant, () => {
      const own = "value" in constant ? constant.value : "class" in constant ? constant.class : "";
      const parts = partsOf(constant).map((part) => this.#shapeOf(part));
      return memo(this.#shapeIds, `${constant.kind} ${parts.sort()} ${own}`, () => this.#shapeIds.size);
    });
  }

  #isTracked(constant: Constant): constant is Node<"InstanceConstant"> {
    return constant.kind === "InstanceConstant" && this.#tracking.isTracked(constant.class);
  }
}

/**
 * The name of the const variable that the visited constant is the value of; empty if it is one that the compiler
 * may have copied into other constants: a default, or part of a const constructor.
 */
function nameOf({ parent, ancestors, member }: Context): string | undefined {
  if (parent?.kind === "Field" && parent.isConst) return parent.name;
  if (parent?.kind === "Variable" && parent.isConst && !parent.isSynthesized) return parent.name;
  const isDefault = parent?.kind === "Variable" && ancestors.at(-2)?.kind === "FunctionNode";
  const isEvaluated =
    member?.kind === "Field"
      ? !member.isStatic && member.enclosingClass?.hasConstConstructor
      : member?.kind === "Constructor" && member.isConst;
  return isDefault || isEvaluated ? "" : undefined;
}

function memo<Key, Value>(known: Map<Key, Value>, key: Key, compute: () => Value): Value {
  const value = known.get(key) ?? compute();
  known.set(key, value);
  return value;
}

function partsOf(constant: Constant): Constant[] {
  const parts: Constant[] = [];
  mapParts(constant, (part) => {
    parts.push(part);
    return part;
  });
  return parts;
}

/** The constant with `change` applied to those that it holds; the same object if none changed. */
function mapParts(constant: Constant, change: (part: Constant) => Constant): Constant {
  let isChanged = false;
  const next = (part: Constant): Constant => {
    const changed = change(part);
    isChanged ||= changed !== part;
    return changed;
  };
  const inside = <Entry extends { value: Constant }>(entry: Entry): Entry => ({
    ...entry,
    value: next(entry.value),
  });
  const copy = ((): Constant => {
    switch (constant.kind) {
      case "InstanceConstant":
        return { ...constant, fields: constant.fields.map(inside) };
      case "ListConstant":
      case "SetConstant":
        return { ...constant, elements: constant.elements.map(next) };
      case "MapConstant":
        return {
          ...constant,
          entries: constant.entries.map((entry) => inside({ ...entry, key: next(entry.key) })),
        };
      case "RecordConstant":
        return { ...constant, positional: constant.positional.map(next), named: constant.named.map(inside) };
      default:
        return constant;
    }
  })();
  return isChanged ? copy : constant;
}
