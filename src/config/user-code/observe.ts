/** Copies of Node's modules and globals that tell `Reads` what the user's code learns through them. The real ones are untouched. */
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isFile } from "../../system/files/paths.ts";
import { observeVariables } from "../../system/processes/variable-reads.ts";
import type { Reads } from "./reads.ts";

type Callable = (...args: unknown[]) => unknown;

/** These only compute. */
const PURE_MODULE =
  /^(assert|async_hooks|buffer|console|constants|diagnostics_channel|events|path|punycode|querystring|stream|string_decoder|timers|tty|url|util|vm|zlib|zod|dart-build\/\w+)(\/|$)/;
/** Of these, only the functions in `UNREPEATABLE` or `RESULT_IS_KEYED` do more than compute. */
const MOSTLY_PURE = /^(crypto|dart-build|Intl|Math|module|process|Temporal)$/;
/** What these return is all that their caller learns, so it joins the key. */
const RESULT_IS_KEYED =
  /^(fs|fs\/promises|child_process|os)\.|^process\.(cwd|get[eug]+id|umask)$|^dart-build\.readYamlFile$/;
const UNREPEATABLE =
  /^crypto\..*(random|generate)|^Math\.random|^Intl\.DateTimeFormat|^Temporal\.Now|^module\.(Module\.)?(_load|register)|^process\.(hrtime|uptime|\w+Usage|binding|dlopen)|^dart-build\.(build|createBuilder|watch|outline|compressFile|find\w+)$/i;
/** Members that hold more functions. */
const NAMESPACES = new Set<string | symbol>(["promises", "webcrypto", "subtle", "performance", "Now"]);

export class Observer {
  /** @param files Gets each file whose text joins the key, for a watcher. */
  constructor(
    private readonly reads: Reads,
    private readonly files: Set<string>,
  ) {}

  module(name: string, exports: object): object {
    return PURE_MODULE.test(name)
      ? exports
      : this.#copy(name, exports, Object.create(Object.getPrototypeOf(exports)));
  }

  /** The globals that a bundle gets in place of the real ones. `builtIn` gives one of Node's modules, observed. */
  globals(builtIn: (name: string) => unknown): Record<string, unknown> {
    const { Temporal } = globalThis as { Temporal?: object };
    return {
      process: this.#process(builtIn),
      Date: this.#date(),
      Math: this.#copy("Math", Math, {}),
      Intl: this.#view("Intl", () => Intl),
      Temporal: Temporal && this.#view("Temporal", () => Temporal),
      crypto: this.#view("crypto", () => crypto),
      performance: this.#view("performance", () => performance),
      fetch: this.#member("fetch", globalThis, fetch),
    };
  }

  /** A real copy, since libraries such as graceful-fs clone a module by its descriptors. A getter stays lazy. */
  #copy<T extends object>(name: string, original: object, copy: T): T {
    for (const key of Reflect.ownKeys(original)) {
      if (Object.hasOwn(copy, key)) continue;
      const { get, value, enumerable } = Object.getOwnPropertyDescriptor(original, key) as PropertyDescriptor;
      const define = (member: PropertyDescriptor): T =>
        Object.defineProperty(copy, key, { ...member, enumerable, configurable: true });
      const set = (member: unknown): void => void define({ value: member, writable: true });
      if (get) define({ get: () => this.#property(name, original, key), set });
      else set(value === original ? copy : this.#property(name, original, key));
    }
    return copy;
  }

  /** For an object that Node makes only on demand, or whose methods are inherited. */
  #view(name: string, original: () => object): object {
    return new Proxy(
      {},
      {
        get: (_, key) => this.#property(name, original(), key),
        has: (_, key) => key in original(),
      },
    );
  }

  #property(owner: string, original: object, key: string | symbol): unknown {
    const value: unknown = Reflect.get(original, key);
    const name = typeof key === "string" ? `${owner}.${key}` : owner;
    if (NAMESPACES.has(key) && typeof value === "object" && value !== null)
      return key === "promises" ? this.#copy(name, value, {}) : this.#view(name, () => value);
    return typeof value === "function" ? this.#member(name, original, value as Callable) : value;
  }

  #member(name: string, self: object, fn: Callable | typeof fetch): unknown {
    const { reads } = this;
    const isKeyed = RESULT_IS_KEYED.test(name);
    const isPure = !isKeyed && MOSTLY_PURE.test(name.replace(/\..*/, "")) && !UNREPEATABLE.test(name);
    // The methods of `crypto.subtle` refuse any other `this`.
    if (isPure) return name.startsWith("crypto.") && name.includes(".subtle.") ? fn.bind(self) : fn;
    const observed = (args: unknown[], action: () => unknown): unknown => {
      if (!reads.isOpen) return action();
      if (!isKeyed) reads.refuse(`calls ${name}`);
      if (/\.read(Yaml)?File(Sync)?$/.test(name)) this.#track(args[0]);
      return isKeyed ? reads.call(name, args, action) : action();
    };
    // A class keeps its prototype, so that `instanceof` and `extends` work.
    if (/\.[A-Z]\w*$/.test(name))
      return new Proxy(fn, {
        apply: (target, that, args) => observed(args, () => Reflect.apply(target, that, args)),
        construct: (target, args, type) =>
          observed(args, () => Reflect.construct(target, args, type)) as object,
      });
    if (name === "dart-build.readYamlFile")
      return (path: string): unknown => {
        const file = (fn as Callable)(path) as { value: unknown };
        observed([path], () => file.value);
        return file;
      };
    // Like the original, it needs a `prototype` of its own: `promisify` copies that.
    function wrapper(...args: unknown[]): unknown {
      return observed(args, () => Reflect.apply(fn, self, args));
    }
    return this.#copy(name, fn, wrapper);
  }

  #track(path: unknown): void {
    const file = path instanceof URL ? fileURLToPath(path) : path;
    if (typeof file === "string" && isFile(file)) this.files.add(resolve(file));
  }

  #date(): DateConstructor {
    const { reads } = this;
    const readClock = (): void => {
      if (reads.isOpen) reads.refuse("reads the clock");
    };
    const now = (): number => {
      readClock();
      return Date.now();
    };
    return new Proxy(Date, {
      get: (target, key) => (key === "now" ? now : Reflect.get(target, key)),
      apply: () => new Date(now()).toString(),
      construct(target, args, type) {
        if (args.length === 0) readClock();
        return Reflect.construct(target, args, type);
      },
    });
  }

  #process(builtIn: (name: string) => unknown): NodeJS.Process {
    const { reads } = this;
    const env = observeVariables(process.env, (name) => reads.variable(name));
    return new Proxy(process, {
      get: (target, key) => {
        if (key === "env") return env;
        if (key === "getBuiltinModule") return builtIn;
        const value = this.#property("process", target, key);
        // Those with an underscore are the workings of `process.on`.
        if (!reads.isOpen || String(key).startsWith("_")) return value;
        if (key === "pid") reads.refuse("reads process.pid");
        else if (Object(value) !== value || Array.isArray(value) || key === "versions")
          reads.value(`process.${String(key)}`, value);
        return value;
      },
      set: (target, key, value) => Reflect.set(target, key, value),
    });
  }
}
