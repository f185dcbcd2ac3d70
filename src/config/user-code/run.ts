import { createRequire, isBuiltin } from "node:module";
import { dirname, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { constants, runInThisContext } from "node:vm";
import { digestData } from "../../system/digest.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { type Bundle, getBundle } from "./bundle.ts";
import { isOwnModule, loadLentModule } from "./lent-modules.ts";
import { Observer } from "./observe.ts";
import { Reads } from "./reads.ts";
import { callingModule, registerScript } from "./stack-traces.ts";

const nodeRequire = createRequire(import.meta.url);

type Exports = { readonly default?: unknown };

/**
 * Runs a config or a plugin module, and knows all that it depends on: its bundle, and what it reads. An instance shares
 * no module with another, so to load edited code, make a new one.
 */
export class UserCode {
  readonly reads: Reads;
  readonly #observer: Observer;
  readonly #globals: Record<string, unknown>;
  /** Node's modules and those that dart-build lends, as this code sees them. */
  readonly #provided = new Map<string, unknown>();
  /** The exports of each bundle that has run, by its entry. */
  readonly #exports = new Map<string, Promise<Exports>>();
  readonly #required = new Set<string>();
  #entry = "";

  /** @param files Gets each file that the code is loaded from or reads, even if loading fails. */
  constructor(
    env: Environment,
    private readonly files: Set<string>,
  ) {
    this.reads = new Reads(env);
    this.#observer = new Observer(this.reads, files);
    const globals: Record<string, unknown> = this.#observer.globals((name) => this.#builtIn(name));
    const globalObject = new Proxy(globalThis, {
      get: (target, key) => (Object.hasOwn(globals, key) ? globals[key as string] : Reflect.get(target, key)),
      set: (target, key, value) => Reflect.set(target, key, value),
    });
    this.#globals = Object.assign(globals, { globalThis: globalObject, global: globalObject });
  }

  /** Why `reads.digest` does not describe all that the code depends on. */
  get uncacheableReason(): string | undefined {
    const { obstacle } = this.reads;
    return obstacle && `${relative(".", this.#entry)} ${obstacle}`;
  }

  /** Gives the default export, or all exports if there is none. Undefined if `specifier` means no module in `dir`. */
  async load(specifier: string, dir: string): Promise<{ readonly exported: unknown } | undefined> {
    const bundle = await getBundle(specifier, dir, this.files);
    if (!bundle) return undefined;
    this.#entry = bundle.entry;
    const exports = await this.#runOnce(bundle, dir);
    return { exported: exports.default ?? exports };
  }

  #runOnce(bundle: Bundle, dir: string): Promise<Exports> {
    const exports = this.#exports.get(bundle.entry) ?? this.#run(bundle, dir);
    this.#exports.set(bundle.entry, exports);
    return exports;
  }

  async #run(bundle: Bundle, dir: string): Promise<Exports> {
    const { entry, code, modules, lent, hiddenImporter } = bundle;
    if (hiddenImporter)
      this.reads.refuse(`imports modules in a way that dart-build cannot follow, in ${hiddenImporter}`);
    if (this.reads.isOpen) this.reads.value("a bundle", digestData([code, Object.values(modules).sort()]));
    else this.reads.refuse(`imports ${entry} by a computed name, after its plugins were applied`);
    for (const name of lent) await this.#lend(name);

    const caller = (): string => callingModule() ?? entry;
    const host = {
      exports: {},
      meta: metaOf,
      // For what esbuild found and could not bundle: Node's modules, lent ones, and native addons.
      require: (name: string) => this.#provided.get(name) ?? this.#builtIn(name) ?? this.#requireFile(name),
    };
    const scope = {
      ...this.#globals,
      __host: host,
      __load: (name: string | URL) => this.#import(String(name), caller()),
      require: this.#requireFor(caller),
    };
    const start = runInThisContext(
      `(function (${Object.keys(scope)}) { "use strict"; return (async () => {\n${code}\n})(); })`,
      {
        filename: registerScript(bundle, dir),
        lineOffset: -1,
        displayErrors: false,
        importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
      },
    );
    await start(...Object.values(scope));
    return host.exports;
  }

  async #lend(name: string): Promise<void> {
    const exports = this.#provided.has(name) ? undefined : await loadLentModule(name);
    if (exports) this.#provided.set(name, this.#observer.module(name, exports));
  }

  #builtIn(specifier: string): unknown {
    if (!isBuiltin(specifier)) return undefined;
    const name = specifier.replace(/^node:/, "");
    if (name === "process") return this.#globals.process;
    const id = `node:${name}`;
    if (!this.#provided.has(id)) {
      const exports = this.#observer.module(name, nodeRequire(id));
      if (name === "module") {
        const createObserved = (from: string | URL): unknown => this.#requireFor(() => from);
        Object.assign(exports, { createRequire: createObserved });
      }
      this.#provided.set(id, exports);
    }
    return this.#provided.get(id);
  }

  /** An `import()` that esbuild could not follow. Its module becomes a bundle of its own. */
  async #import(specifier: string, importer: string): Promise<unknown> {
    const dir = dirname(importer);
    const path = specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier;
    const bundle = isBuiltin(path) || isOwnModule(path) ? undefined : await getBundle(path, dir, this.files);
    if (bundle) return this.#runOnce(bundle, dir);
    await this.#lend(path);
    const exports = this.#provided.get(path) ?? this.#builtIn(path);
    if (exports) return { ...exports, default: exports };
    if (!this.reads.isOpen)
      this.reads.refuse(`looks for the module "${specifier}" after its plugins were applied`);
    throw Object.assign(new Error(`Cannot find module "${specifier}"`), { code: "ERR_MODULE_NOT_FOUND" });
  }

  /** A `require` for the calls that esbuild could not follow. */
  #requireFor(importer: () => string | URL): unknown {
    const require = (specifier: string): unknown => {
      const provided = this.#provided.get(specifier) ?? this.#builtIn(specifier);
      if (provided) return provided;
      const file = createRequire(importer()).resolve(specifier);
      if (file.endsWith(".json") && this.reads.isOpen)
        return this.reads.call("require", [specifier], () => this.#requireFile(file));
      return this.#requireFile(file);
    };
    const resolve = (specifier: string, options?: { paths?: string[] }): string => {
      const find = (): string => createRequire(importer()).resolve(specifier, options);
      return this.reads.isOpen ? (this.reads.call("require.resolve", [specifier], find) as string) : find();
    };
    return Object.assign(require, { resolve, cache: nodeRequire.cache, extensions: nodeRequire.extensions });
  }

  /** Hands a file to Node's own loader, so that nothing more is known of what it imports or reads. */
  #requireFile(file: string): unknown {
    if (!file.endsWith(".json") || !this.reads.isOpen)
      this.reads.refuse(`loads ${file} with Node's own require`);
    // Node must forget the version that an earlier instance ran. It cannot load an addon twice.
    if (!this.#required.has(file) && !file.endsWith(".node")) forget(file);
    this.#required.add(file);
    this.files.add(file);
    const exports: unknown = nodeRequire(file);
    for (const each of requiredBy(file)) this.files.add(each);
    return exports;
  }
}

/** A file that Node has loaded, with the CommonJS modules that it led to. */
function requiredBy(file: string): Set<string> {
  const files = new Set([file]);
  for (const each of files)
    for (const child of nodeRequire.cache[each]?.children ?? []) files.add(child.filename);
  return files;
}

function forget(file: string): void {
  for (const each of requiredBy(file)) if (!each.endsWith(".node")) delete nodeRequire.cache[each];
}

/** What `import.meta` is in a module. */
function metaOf(filename: string): object {
  const url = pathToFileURL(filename).href;
  const resolve = (specifier: string): string =>
    /^[./]|^\w+:/.test(specifier)
      ? new URL(specifier, url).href
      : pathToFileURL(createRequire(url).resolve(specifier)).href;
  return { url, filename, dirname: dirname(filename), resolve };
}
