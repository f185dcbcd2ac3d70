import { createHash } from "node:crypto";
import { createRequire, Module } from "node:module";
import { fileURLToPath } from "node:url";
import { types } from "node:util";
import { digestOf } from "../../cache/digest.ts";
import { DEFINED_IN } from "../../contract/plugin.ts";
import { type ModuleNode, reachable } from "../loader/graph.ts";
import { isInPackage, MODULE_PARAMETERS, type UserModule } from "../loader/user-module.ts";
import { isOwnModule, type UserModules } from "../modules.ts";
import { capturesThis, importsDynamically, isNative, textOf, variablesUsed } from "./function-text.ts";
import type { Inspector, Internals, Scope } from "./inspector.ts";

/** Past these, finding out would cost more than most steps. */
const MAX_OBJECTS = 500_000;
const MAX_INSPECTED = 2000;

/** Another package with more code than this counts by its code, and its variables are not read. */
const LIBRARY_BYTES = 32 * 1024;

const PLAIN_PROTOTYPES = new Set<unknown>([null, Object.prototype, Array.prototype]);
const AMBIENT = new Map<unknown, string>([
  [globalThis, "globalThis"],
  [process, "process"],
  [console, "console"],
]);

/** Its message completes the sentence "The plugin ...". */
export class Unknowable extends Error {}

/**
 * Digests all that a plugin can reach: its properties, its functions' text, the variables that they close over, and
 * so on from each of those. That is where the options are, once a config has called `mine({ text })`.
 */
export class CapturedValues {
  /** Those in which the functions are written, or whose exports they use. */
  readonly modules: Set<ModuleNode> = new Set();
  /** Each object met, with its number, and the name under which it was first met. */
  readonly #met = new Map<object | symbol, { number: number; name: string }>();
  readonly #libraries = new Map<ModuleNode, boolean>();
  #inspected = 0;
  #home: string | undefined;

  constructor(
    private readonly inspector: Inspector,
    private readonly loader: UserModules,
  ) {}

  /** Throws `Unknowable` if part of it is hidden. */
  digest(plugin: { apply: object }, options: unknown): string {
    const home = this.#moduleOf(this.#inspect(plugin.apply).scopes);
    this.#home = home && packageOf(home.file);
    const hash = createHash("sha256").update(
      `${this.#refer(plugin, "plugin")} ${this.#refer(options, "options")}`,
    );
    // A map's iterator also visits what is added during the loop.
    for (const [value, { name }] of this.#met) {
      const members =
        typeof value === "symbol" ? [["symbol", value.description] as const] : this.#members(value, name);
      const line = members.map(([key, member]) => [
        key,
        this.#refer(member, /^[\w$]+$/.test(key) ? key : name),
      ]);
      hash.update(JSON.stringify(line));
    }
    return hash.digest("hex");
  }

  #refer(value: unknown, name: string): string | number {
    if (Object(value) !== value && typeof value !== "symbol")
      return `${typeof value} ${Object.is(value, -0) ? "-0" : value}`;
    if (this.#met.size > MAX_OBJECTS) throw new Unknowable(`holds over ${MAX_OBJECTS} objects`);
    const met = this.#met.get(value as object) ?? { number: this.#met.size, name };
    this.#met.set(value as object, met);
    return met.number;
  }

  #members(value: object, name: string): Members {
    const origin = this.loader.originOf(value) ?? AMBIENT.get(value);
    if (typeof origin === "string") return [["is", origin]];
    if (origin) {
      this.modules.add(origin);
      if (this.#isLibrary(origin)) return [["is", origin.digest]];
      if (value !== origin.module.exports) return [["[[Exports]]", origin.module.exports]];
    }
    if (types.isProxy(value)) return [...this.#inspect(value).slots];
    if (value === createRequire || value instanceof Module) throw new Unknowable(UNSEEN_IMPORTS);
    const global = globalName(value);
    if (global) return [["is", global]];
    if (typeof value === "function") return this.#function(value, name);

    const prototype = Object.getPrototypeOf(value);
    if (PLAIN_PROTOTYPES.has(prototype)) return [["[[Array]]", Array.isArray(value)], ...propertiesOf(value)];
    const contents = contentsOf(value);
    if (contents !== undefined)
      return [
        ["[[Prototype]]", prototype],
        ["[[Contents]]", contents],
      ];
    if (hidesState(prototype))
      throw new Unknowable(`holds a native object, "${name}", whose state is hidden`);
    const { slots } = this.#inspect(value);
    if (slots.get("[[PromiseState]]") === "pending")
      throw new Unknowable(`holds a promise, "${name}", that had not settled when it was loaded`);
    return [["[[Prototype]]", prototype], ...slots, ...propertiesOf(value)];
  }

  #function(fn: object, name: string): Members {
    const text = textOf(fn);
    const { slots, scopes, scriptId } = this.#inspect(fn);
    const module = this.#moduleOf(scopes);
    if (module) this.modules.add(module);
    const itself: Members = [["[[Text]]", text], ...slots];
    if (module ? this.#isLibrary(module) : scriptId && isPlatform(this.inspector.scriptUrl(scriptId))) {
      // Such a function may still wrap something of the user's, as `promisify(mine)` does.
      return [...itself, ...variablesOf(scopes.slice(0, -1), text)];
    }
    if (capturesThis(text))
      throw new Unknowable(`has an arrow function, "${name}", whose "this" cannot be read`);
    if (!module && importsDynamically(text)) throw new Unknowable(UNSEEN_IMPORTS);
    const variables = variablesOf(scopes, text).filter(
      ([key, value]) => !(module && typeof value === "function" && isLoaderOf(scopes, key, value)),
    );
    const parent = Object.getPrototypeOf(fn);
    return [
      ...itself,
      ...variables,
      ["[[Prototype]]", typeof parent === "function" ? parent : undefined],
      ...propertiesOf(fn).filter(([key]) => key !== "prototype" || !types.isGeneratorFunction(fn)),
    ];
  }

  #inspect(value: object): Internals {
    if (++this.#inspected > MAX_INSPECTED)
      throw new Unknowable(`reaches over ${MAX_INSPECTED} functions and instances`);
    return this.inspector.internalsOf(value);
  }

  #moduleOf(scopes: readonly Scope[]): UserModule | undefined {
    const origin = this.loader.originOf(scopes.at(-1)?.object.module);
    return typeof origin === "object" && origin.module === scopes.at(-1)?.object.module ? origin : undefined;
  }

  #isLibrary(module: ModuleNode): boolean {
    const isLarge = (): boolean =>
      [...reachable([module])].reduce((sum, { size }) => sum + size, 0) > LIBRARY_BYTES;
    const known =
      this.#libraries.get(module) ??
      (isOwnModule(module.file) ||
        (isInPackage(module.file) && packageOf(module.file) !== this.#home && isLarge()));
    this.#libraries.set(module, known);
    return known;
  }
}

type Members = (readonly [key: string, value: unknown])[];

const UNSEEN_IMPORTS =
  "was not loaded by dart-build, and may import more modules; list it by its path or name";

function packageOf(file: string): string | undefined {
  return /^.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(file)?.[0];
}

/** Node's and dart-build's own code. */
function isPlatform(url: string): boolean {
  return (
    url.startsWith("node:") || (url !== "" && isOwnModule(url.startsWith("file:") ? fileURLToPath(url) : url))
  );
}

/** `require` and its like. What they load is in the module graph. */
function isLoaderOf(scopes: readonly Scope[], name: string, value: unknown): boolean {
  return name !== "exports" && MODULE_PARAMETERS.includes(name) && scopes.at(-1)?.object[name] === value;
}

function variablesOf(scopes: readonly Scope[], text: string): Members {
  const visible = new Map(scopes.toReversed().flatMap(({ object }) => Object.entries(object)));
  return variablesUsed(text, [...visible.keys()]).map((name) => [name, visible.get(name)]);
}

/** Getters are not called: they count as the functions that they are. */
function propertiesOf(value: object): Members {
  return Reflect.ownKeys(value).flatMap((key): Members => {
    const property = Reflect.getOwnPropertyDescriptor(value, key);
    if (!property || key === DEFINED_IN) return [];
    if ("value" in property) return [[String(key), property.value]];
    return [
      [`get ${String(key)}`, property.get],
      [`set ${String(key)}`, property.set],
    ];
  });
}

/** For a class of the platform, such as `Map`, or its prototype. A program's own globals are enumerable. */
function globalName(value: object): string | undefined {
  const owner =
    typeof value === "function" && value !== Function.prototype ? value : ownValue(value, "constructor");
  if (typeof owner !== "function" || (owner !== value && owner.prototype !== value)) return undefined;
  const name = String(ownValue(owner, "name"));
  const isGlobal = Object.getOwnPropertyDescriptor(globalThis, name)?.enumerable === false;
  return isGlobal && Reflect.get(globalThis, name) === owner ? `${name} ${typeof value}` : undefined;
}

function ownValue(object: object, key: string | symbol): unknown {
  return Reflect.getOwnPropertyDescriptor(object, key)?.value;
}

/** Of the platform's objects that keep their contents outside their properties and the inspector's slots. */
function contentsOf(value: object): string | undefined {
  if (types.isDate(value)) return String(value.getTime());
  if (types.isRegExp(value) || value instanceof URL || value instanceof URLSearchParams) return String(value);
  if (types.isAnyArrayBuffer(value)) return digestOf(new Uint8Array(value));
  return ArrayBuffer.isView(value)
    ? digestOf(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))
    : undefined;
}

/** Whether instances are made in C++, as a key, an iterator or a database connection is. */
function hidesState(prototype: object): boolean {
  if (types.isProxy(prototype) || globalName(prototype)) return false;
  return Reflect.ownKeys(prototype).some(
    (key) => key !== "constructor" && isNative(ownValue(prototype, key)),
  );
}
