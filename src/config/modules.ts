import { readFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Jiti } from "jiti";
import { digestOf } from "../cache/digest.ts";
import { isFile, isInside } from "../project/paths.ts";
import { ownCodeDirs } from "../toolchain/installation.ts";
import { userCacheDir } from "../toolchain/user-cache.ts";

const nodeRequire = createRequire(import.meta.url);

/** Dart projects have no `node_modules`, so these names stand for the running dart-build. */
const OWN_MODULES: Record<string, () => Promise<unknown>> = {
  "dart-build": () => import("../index.ts"),
  "dart-build/kernel": () => import("../kernel/index.ts"),
  "dart-build/snapshot": () => import("../snapshot/index.ts"),
};

/** Too eager on purpose: a match in a comment only adds a file to a key. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]/g;

interface ModuleRecord {
  readonly digest: string;
  readonly imports: readonly string[];
}

export function isOwnModule(file: string): boolean {
  return ownCodeDirs.some((dir) => isInside(dir, file));
}

/** Loads the user's config and plugins, afresh for each build, and knows which files they are made of. */
export class UserModules {
  readonly #records = new Map<string, ModuleRecord>();
  readonly #provided: Record<string, unknown> = {};
  readonly #wanted = new Set<string>();
  #instance: Jiti | undefined;

  get #jiti(): Jiti {
    const { createJiti } = nodeRequire("jiti") as typeof import("jiti");
    this.#instance ??= createJiti(import.meta.url, {
      moduleCache: false,
      // The default is the shared temporary folder, where another user could replace the code.
      fsCache: join(userCacheDir(), "modules"),
      virtualModules: this.#provided,
    });
    return this.#instance;
  }

  /** Every file that has been loaded or digested. */
  get files(): string[] {
    return [...this.#records.keys()];
  }

  resolve(specifier: string, importer: string): string | undefined {
    const url = this.#jiti.esmResolve(specifier, { parentURL: importer, try: true });
    const file = url?.startsWith("file:") ? fileURLToPath(url) : undefined;
    return file && isFile(file) ? file : undefined;
  }

  /** The module's default export, or all its exports if it has none. */
  async load(file: string): Promise<unknown> {
    // Digesting first ties the keys to the code that runs, even if a file is edited during the build.
    for (const module of this.#graph([file])) delete nodeRequire.cache[module];
    for (const name of this.#wanted) this.#provided[name] ??= await OWN_MODULES[name]?.();
    try {
      // Unlike `import`, this also reloads plain JavaScript modules and gives them the names above.
      const exports = this.#jiti(file) as { default?: unknown };
      return exports.default ?? exports;
    } catch (error) {
      if (!/await is only valid/.test(String(error))) throw error;
      return this.#jiti.import(file, { default: true });
    }
  }

  /** A digest of these modules and all that they import. It does not depend on where they are. */
  digest(files: readonly string[]): string {
    return digestOf([...this.#graph(files)].map((file) => this.#read(file).digest).join());
  }

  #graph(roots: readonly string[]): Set<string> {
    const reached = new Set(roots);
    for (const file of reached) for (const imported of this.#read(file).imports) reached.add(imported);
    return reached;
  }

  #read(file: string): ModuleRecord {
    const known = this.#records.get(file);
    if (known) return known;
    const bytes = readFileSync(file);
    const source = /\.[cm]?[jt]sx?$/.test(file) ? bytes.toString() : "";
    const imports: string[] = [];
    for (const [, specifier = ""] of source.matchAll(SPECIFIER)) {
      if (Object.hasOwn(OWN_MODULES, specifier)) this.#wanted.add(specifier);
      else if (!isBuiltin(specifier)) imports.push(this.resolve(specifier, file) ?? "");
    }
    const record = { digest: digestOf(bytes), imports: imports.filter((path) => path && !isOwnModule(path)) };
    this.#records.set(file, record);
    return record;
  }
}
