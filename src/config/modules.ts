import nodeModule, { createRequire, isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import { digestPath } from "../cache/file-digests.ts";
import { currentScope } from "../cache/steps/scope.ts";
import { isFile, isInside } from "../system/files/paths.ts";
import { ownCodeDirs } from "../system/installation.ts";
import { jitiFor } from "./loader/compile.ts";
import { type ModuleNode, type Moment, reachable } from "./loader/graph.ts";
import { asNamespace } from "./loader/interop.ts";
import { signpostsOf } from "./loader/signposts.ts";
import { type Linker, UserModule } from "./loader/user-module.ts";

const nodeRequire = createRequire(import.meta.url);

/** Dart projects have no `node_modules`, so these names stand for the running dart-build. */
const OWN_MODULES = new Map<string, () => Promise<object>>([
  ["dart-build", () => import("../index.ts")],
  ["dart-build/kernel", () => import("../kernel/index.ts")],
  ["dart-build/snapshot", () => import("../snapshot/index.ts")],
]);

/** Where a value is from: a module of the user's, or something of Node's or dart-build's that a name describes. */
export type Origin = UserModule | string;

interface Request {
  readonly how: "import" | "require";
  readonly specifier: string;
  readonly importer: UserModule;
  /** The file that the specifier counts from. */
  readonly from: string;
}

export function isOwnModule(file: string): boolean {
  return ownCodeDirs.some((dir) => isInside(dir, file));
}

/**
 * Runs the user's config and plugins, and records each import as it happens, in any form and at any time. An
 * instance evaluates each module once, and shares none with another: to load edited code, make a new one.
 */
export class UserModules {
  /** Grows with each new import. */
  revision = 0;
  readonly #modules = new Map<string, UserModule>();
  readonly #files = new Set<string>();
  readonly #own = new Map<string, object>();
  readonly #origins = new WeakMap<object, Origin>();

  /** Every file that has been imported. It grows when a hook or a step imports another. */
  get files(): string[] {
    return [...this.#files].filter((file) => !isOwnModule(file));
  }

  /** Counts a file of data among `files`. */
  track(file: string): void {
    this.#files.add(file);
  }

  resolve(specifier: string, importer: string): string | undefined {
    const url = jitiFor(importer).esmResolve(specifier, { try: true });
    const file = url?.startsWith("file:") ? fileURLToPath(url) : undefined;
    return file && isFile(file) ? file : undefined;
  }

  /** The module's default export, or all its exports if it has none. */
  async load(file: string): Promise<unknown> {
    const loaded = this.#read(file);
    await this.#evaluate(loaded);
    const { exports } = loaded.module;
    return exports?.default ?? exports;
  }

  get(file: string): ModuleNode | undefined {
    return this.#modules.get(file);
  }

  /** Known for a module's exports and its `module` object, and for what Node and dart-build export. */
  originOf(value: unknown): Origin | undefined {
    return this.#origins.get(value as object);
  }

  /** Makes `originOf` know Node's modules that the process has loaded, for a plugin that a program has passed in. */
  noteBuiltIns(): void {
    const { moduleLoadList = [] } = process as { moduleLoadList?: string[] };
    for (const name of moduleLoadList.map((entry) => entry.replace("NativeModule ", "node:")))
      if (isBuiltin(name) && name !== "node:module") this.#noteExports(nodeRequire(name), name);
  }

  #read(file: string): UserModule {
    this.#files.add(file);
    const module = this.#modules.get(file) ?? new UserModule(file);
    this.#modules.set(file, module);
    this.#note(module.module, module);
    return module;
  }

  async #evaluate(module: UserModule, importer?: UserModule): Promise<void> {
    if (!module.started && module.mayRequire) {
      // `require` cannot wait for these.
      for (const name of OWN_MODULES.keys()) await this.#loadOwn(name);
    }
    if (!module.started) module.run(this.#linker(module), true);
    // In a cycle, the module is waiting for its importer.
    const waiting = importer && !importer.module.loaded && !module.module.loaded;
    if (!(waiting && reachable([module]).has(importer))) await module.evaluation;
  }

  #linker(importer: UserModule, from: string = importer.file): Linker {
    return {
      import: async (nameOrUrl) => {
        const specifier = String(nameOrUrl);
        if (specifier.startsWith("data:")) return import(specifier);
        await this.#loadOwn(specifier);
        const outside = this.#outside(specifier, importer);
        if (outside) return this.#namespace(outside);
        const module = this.#find({ how: "import", specifier, importer, from });
        await this.#evaluate(module, importer);
        return this.#namespace(this.#note(module.module.exports, module));
      },
      require: (specifier) => {
        const outside = this.#outside(specifier, importer);
        if (outside) return outside;
        const module = this.#find({ how: "require", specifier, importer, from });
        if (!module.started) module.run(this.#linker(module), false);
        return this.#note(module.module.exports, module);
      },
      namespace: (exports) => this.#namespace(exports),
    };
  }

  #find(request: Request): UserModule {
    const { how, importer, from } = request;
    const specifier = request.specifier.startsWith("file:")
      ? fileURLToPath(request.specifier)
      : request.specifier;
    let module: UserModule | undefined;
    try {
      module = this.#read(importer.locate(specifier, how, from));
      return module;
    } finally {
      this.#record({ ...request, specifier }, module);
    }
  }

  #record({ how, specifier, importer, from }: Request, module: UserModule | undefined): void {
    const moment: Moment = !importer.module.loaded ? "evaluation" : currentScope().step ? "step" : "later";
    const key = `${how} ${specifier} ${module?.file}`;
    const known = importer.imports.get(key);
    if (known && (known.moment !== "step" || moment === "step")) return;
    const paths = moment === "evaluation" && module ? [] : signpostsOf(specifier, from);
    // A watcher must also see a missing module appear.
    for (const path of paths)
      if (isFile(path) || (!module && specifier.startsWith("."))) this.#files.add(path);
    const signposts = new Map(paths.map((path) => [path, digestPath(path)]));
    importer.imports.set(key, { module, moment, signposts });
    this.revision++;
  }

  async #loadOwn(name: string): Promise<void> {
    const exports = this.#own.has(name) ? undefined : await OWN_MODULES.get(name)?.();
    if (exports) this.#own.set(name, this.#noteExports({ ...exports }, name));
  }

  /** The exports of one of Node's or dart-build's own modules. */
  #outside(specifier: string, importer: UserModule): object | undefined {
    if (!isBuiltin(specifier)) return this.#own.get(specifier);
    const name = specifier.replace(/^(?:node:)?/, "node:");
    const exports = this.#noteExports(nodeRequire(name), name);
    if (exports !== nodeModule) return exports;
    const createRecordedRequire = (path: string | URL): unknown => {
      const from = String(path).startsWith("file:") ? fileURLToPath(path) : String(path);
      return this.#note(Object.assign(this.#linker(importer, from).require, createRequire(path)), "require");
    };
    this.#note(createRecordedRequire, "createRequire");
    const recorded: object = new Proxy(exports, {
      get: (target, key) =>
        key === "createRequire"
          ? createRecordedRequire
          : key === "Module"
            ? recorded
            : Reflect.get(target, key),
    });
    return this.#note(recorded, name);
  }

  #namespace(exports: unknown): unknown {
    const [namespace, origin] = [asNamespace(exports), this.originOf(exports)];
    return origin ? this.#note(namespace, origin) : namespace;
  }

  /** The first origin stays, since a module may pass on another's exports. */
  #note<T>(value: T, origin: Origin): T {
    if (Object(value) === value && !this.originOf(value)) this.#origins.set(value as object, origin);
    return value;
  }

  #noteExports(exports: object, name: string): object {
    if (this.originOf(exports)) return exports;
    this.#note(exports, name);
    for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(exports)))
      if (typeof value === "function") this.#note(value, `${name} ${key}`);
    return exports;
  }
}
