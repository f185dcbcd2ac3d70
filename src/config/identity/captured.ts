import { createHash } from "node:crypto";
import { createRequire, Module } from "node:module";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { types } from "node:util";
import type { Plugin } from "../../core/plugin.ts";
import { type ModuleNode, reachable } from "../loader/graph.ts";
import { isInPackage, MODULE_PARAMETERS, type UserModule } from "../loader/user-module.ts";
import { isOwnModule, type UserModules } from "../modules.ts";
import { capturesThis, importsDynamically, namesIn, textOf, usesName } from "./function-text.ts";
import type { Inspector, Internals, Scope } from "./inspector.ts";
import { contentsOf, globalName, hidesState, type Members, ownValue, propertiesOf } from "./objects.ts";

/** Past any of these, finding out would cost more than most steps. The host's code gets little, as it is often vast. */
const LIMITS = {
  objects: 100_000,
  "functions and instances": 2000,
  "functions that dart-build did not load": 100,
  "bytes of code": 2_000_000,
};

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
  readonly #left = { ...LIMITS };
  /** The package that the plugin is written in. */
  #home: string | undefined;
  /** For a plugin that a program passed in, the script that it is written in. */
  #homeScript: string | undefined;

  constructor(
    private readonly inspector: Inspector,
    private readonly loader: UserModules,
  ) {}

  /** Throws `Unknowable` if part of it is hidden. */
  digest(plugin: Plugin, options: unknown, isPassedIn: boolean): string {
    const { scopes, scriptId } = this.#inspect(plugin.apply);
    this.#home = packageOf(this.#moduleOf(scopes)?.file ?? "");
    this.#homeScript = isPassedIn ? scriptId : undefined;
    if (isPassedIn) this.loader.noteBuiltIns();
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
    if (!this.#met.has(value as object)) this.#spend("objects", 1);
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
    if (types.isProxy(value)) {
      const { slots } = this.#inspect(value);
      // A host's loader may wrap a module, as ours does.
      const isInterop = types.isModuleNamespaceObject(slots.get("[[Target]]"));
      return [...slots].filter(([slot]) => !(isInterop && slot === "[[Handler]]"));
    }
    const builtIn = types.isModuleNamespaceObject(value) && this.loader.originOf(ownValue(value, "default"));
    if (typeof builtIn === "string" && /^node:\S+$/.test(builtIn)) return [["is", builtIn]];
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
    if (module ? this.#isLibrary(module) : scriptId && this.#isPlatform(scriptId)) {
      // Such a function may still wrap something of the user's, as `promisify(mine)` does.
      return [...itself, ...this.#variablesOf(scopes.slice(0, -1), text)];
    }
    if (capturesThis(text))
      throw new Unknowable(`has an arrow function, "${name}", whose "this" cannot be read`);
    if (!module && importsDynamically(text)) throw new Unknowable(UNSEEN_IMPORTS);
    const variables = this.#variablesOf(scopes, text).filter(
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
    this.#spend("functions and instances", 1);
    return this.inspector.internalsOf(value);
  }

  #spend(what: keyof typeof LIMITS, amount: number): void {
    this.#left[what] -= amount;
    if (this.#left[what] < 0) throw new Unknowable(`reaches over ${LIMITS[what]} ${what}`);
  }

  #variablesOf(scopes: readonly Scope[], text: string): Members {
    const named = namesIn(text);
    const visible = new Map<string, unknown>();
    for (const { object } of scopes.toReversed())
      for (const name of named.has("eval") ? Object.keys(object) : named)
        if (Object.hasOwn(object, name)) visible.set(name, object[name]);
    // The text is parsed once for each name.
    this.#spend("bytes of code", text.length * (visible.size + 1));
    return [...visible].filter(([name]) => named.has("eval") || usesName(text, name));
  }

  /** For code that dart-build did not load: whether it is Node's or its own. Throws if it is another package's. */
  #isPlatform(scriptId: string): boolean {
    const url = scriptId === this.#homeScript ? "" : this.inspector.scriptUrl(scriptId);
    const file = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (url.startsWith("node:") || (isAbsolute(file) && isOwnModule(file))) return true;
    if (isInPackage(file) && packageOf(file) !== this.#home)
      throw new Unknowable(`uses ${packageOf(file)}, which dart-build did not load; ${LIST_IT}`);
    this.#spend("functions that dart-build did not load", 1);
    return false;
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

const LIST_IT = "list the plugin by its path or name";
const UNSEEN_IMPORTS = `may import modules past dart-build's loader; ${LIST_IT}`;

function packageOf(file: string): string | undefined {
  return /^.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(file)?.[0];
}

/** `require` and its like. What they load is in the module graph. */
function isLoaderOf(scopes: readonly Scope[], name: string, value: unknown): boolean {
  return name !== "exports" && MODULE_PARAMETERS.includes(name) && scopes.at(-1)?.object[name] === value;
}
