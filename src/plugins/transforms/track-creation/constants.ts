import {
  type Constant,
  type Context,
  constantKey,
  constantParts,
  type Library,
  type Location,
  mapConstantParts,
  type Node,
} from "../../../kernel/index.ts";
import type { Root, Tracking } from "./tracking.ts";

type Use = Node<"ConstantExpression" | "FileUriConstantExpression">;

/** A place where a value gets a name, or is a default. */
export type Naming = {
  /** Of the value without locations. */
  readonly key: string;
  readonly name: string;
  readonly location: Location | undefined;
  /** Whether it only refers to another declaration. */
  readonly isAlias: boolean;
};

/** A value that has a name, or is a default. Every use of it must stay the same object. */
interface Declared {
  /** Where the value is written out. Until that is found, where another declaration refers to it. */
  location: Location | undefined;
  isAlias: boolean;
  readonly names: Set<string>;
  located?: Constant;
}

/** The names before the arguments of what looks like a constructor call. */
const CALLEE = /[\w$.\s]+(?=[<(])/y;

/** A name that is neither called nor qualified. */
const IDENTIFIER = /[\w$]+(?![\w$.<(])/y;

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
  readonly #declared = new Map<string, Declared>();
  #namings: readonly Naming[] | undefined;

  constructor(tracking: Tracking) {
    this.#tracking = tracking;
  }

  holdsTracked(constant: Constant): boolean {
    return memo(this.#holdsTracked, constant, () => {
      return this.#isTracked(constant) || constantParts(constant).some((part) => this.holdsTracked(part));
    });
  }

  /** The values with tracked objects that a library names. */
  survey(library: Library): Naming[] {
    const namings: Naming[] = [];
    const note = (use: Use, _: unknown, at: Context): void => {
      const naming = this.#naming(use, at);
      if (naming) namings.push(naming);
    };
    library.visit({ ConstantExpression: note, FileUriConstantExpression: note });
    return namings;
  }

  /** Takes what `survey` found in all libraries, before the first `locate`. */
  learn(namings: readonly Naming[]): void {
    this.#namings = namings;
  }

  locate(use: Use, at: Context): Constant {
    if (this.#hasLocations(use.constant)) return use.constant;
    this.#index();
    const plain = this.#withoutLocations(use.constant);
    const declared = this.#find(plain);
    if (declared && (nameOf(at) !== undefined || !this.#isWrittenOut(use, declared, at)))
      return this.#valueOf(declared, plain);
    return this.#stamp(plain, at.location, new Map());
  }

  #naming(use: Use, at: Context): Naming | undefined {
    if (!this.holdsTracked(use.constant)) return undefined;
    const name = nameOf(at);
    const isAlias = use.offset < 0 || this.#sourceAt(use, at, ALIAS) !== undefined;
    const naming =
      name === undefined ? this.#droppedLocal(use, at) : { name, location: at.location, isAlias };
    return naming && { key: constantKey(this.#withoutLocations(use.constant)), ...naming };
  }

  /** The compilers for the web drop the declaration of a local const, so that only the source has it. */
  #droppedLocal(use: Use, at: Context): Omit<Naming, "key"> | undefined {
    const { program } = this.#tracking;
    const name = program.backend === "vm" ? undefined : this.#sourceAt(use, at, IDENTIFIER);
    const source = program.source(at.fileUri ?? "");
    if (name === undefined || !source || !at.member) return undefined;
    const start = Math.max(at.member.offset, 0);
    const declaration = new RegExp(
      `\\bconst\\b[^;]*?(?<![\\w$])${name.replaceAll("$", "\\$")}\\s*=\\s*(const\\s+)?`,
      "g",
    );
    const found = [...program.textOf(source).slice(start, use.offset).matchAll(declaration)].at(-1);
    return (
      found && { name, location: source.location(start + found.index + found[0].length), isAlias: false }
    );
  }

  /** Libraries that are running already come first, so that their constants keep the locations that they have. */
  #index(): void {
    if (!this.#namings) return;
    const add = ({ key, name, location, isAlias }: Naming): Declared => {
      const declared = memo(this.#declared, key, () => ({ location, isAlias, names: new Set<string>() }));
      declared.names.add(name);
      if (declared.isAlias && !isAlias) Object.assign(declared, { location, isAlias });
      return declared;
    };
    const { program } = this.#tracking;
    const running = program.isIncremental ? program.allLibraries("!dart:**") : [];
    for (const library of running.filter(({ isEditable }) => !isEditable)) {
      library.visit({
        ConstantExpression: (use, _, at) => {
          const naming = this.#naming(use, at);
          if (naming && this.#hasLocations(use.constant)) add(naming).located ??= use.constant;
        },
        // Their bodies declare nothing that another library can use, and are not worth decoding.
        Procedure: { enter: () => false },
      });
    }
    for (const naming of this.#namings) add(naming);
    this.#namings = undefined;
  }

  /** Whether the source has a constructor call here that happens to equal a declared value. */
  #isWrittenOut(use: Use, { names }: Declared, at: Context): boolean {
    const callee = this.#isTracked(use.constant) ? this.#sourceAt(use, at, CALLEE) : undefined;
    return callee?.split(/[.\s]+/).every((word) => word === "" || !names.has(word)) ?? false;
  }

  #sourceAt({ offset }: Use, { fileUri }: Context, pattern: RegExp): string | undefined {
    const source = offset < 0 ? undefined : this.#tracking.program.source(fileUri ?? "");
    pattern.lastIndex = offset;
    return source && pattern.exec(this.#tracking.program.textOf(source))?.[0];
  }

  #valueOf(declared: Declared, plain: Constant): Constant {
    declared.located ??= this.#stamp(plain, declared.location, new Map());
    return declared.located;
  }

  #stamp(constant: Constant, location: Location | undefined, done: Map<Constant, Constant>): Constant {
    const stamped = mapConstantParts(constant, (part) => {
      if (!this.holdsTracked(part)) return part;
      return memo(done, part, () => {
        const declared = this.#find(part);
        return declared ? this.#valueOf(declared, part) : this.#stamp(part, location, done);
      });
    });
    if (!this.#isTracked(stamped)) return stamped;
    const { marker, field } = this.#tracking.rootOf(stamped.class) as Root;
    const value = marker.constant(location, stamped.class.name);
    return { ...stamped, fields: [...stamped.fields, { kind: "ConstantField", field: field(), value }] };
  }

  #find(constant: Constant): Declared | undefined {
    return this.#declared.get(constantKey(this.#withoutLocations(constant)));
  }

  /**
   * True after the compiler's own tracker, and in libraries that are running already. In a reload, the verifier may have
   * filled the running class's field with null after an earlier transform, which is no location.
   */
  #hasLocations(constant: Constant): boolean {
    if (this.#withoutLocations(constant) === constant) return false;
    const root = this.#isTracked(constant) && this.#tracking.rootOf(constant.class);
    const isLocated =
      root &&
      constant.fields.some(({ field, value }) => field === root.field() && value.kind !== "NullConstant");
    return isLocated || constantParts(constant).some((part) => this.#hasLocations(part));
  }

  #withoutLocations(constant: Constant): Constant {
    if (!this.holdsTracked(constant)) return constant;
    return memo(this.#plain, constant, () => {
      const plain = mapConstantParts(constant, (part) => this.#withoutLocations(part));
      if (!this.#isTracked(plain)) return plain;
      const root = this.#tracking.rootOf(plain.class) as Root;
      const fields = plain.fields.filter(({ field }) => field !== root.field());
      return fields.length < plain.fields.length ? { ...plain, fields } : plain;
    });
  }

  #isTracked(constant: Constant): constant is Node<"InstanceConstant"> {
    return constant.kind === "InstanceConstant" && this.#tracking.rootOf(constant.class) !== undefined;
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
