import { readFileSync } from "node:fs";
import { createRequire, Module } from "node:module";
import { dirname, extname, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { runInThisContext } from "node:vm";
import type { Jiti } from "jiti";
import { digestOf } from "../../system/digest.ts";
import { lentModule } from "../lent-modules.ts";
import { compileModule, isCommonJs, jitiFor } from "./compile.ts";
import { redirectImports } from "./dynamic-imports.ts";
import type { Import, ModuleNode } from "./graph.ts";

/** How a running module gets others. */
export interface Linker {
  import(specifier: string | URL): Promise<unknown>;
  require(specifier: string): unknown;
  /** Gives exports the shape that `import` does. */
  namespace(exports: unknown): unknown;
}

/** The ways to reach Node's own loader, which tells nobody what it loads. */
const HIDDEN_IMPORT =
  /\b(?:Function|eval)\s*\([^()]*\bimport\s*\(|\bgetBuiltinModule\(\s*.(?:node:)?module\b/;

/** The names that compiled code expects. */
export const MODULE_PARAMETERS: readonly string[] = [
  ...["exports", "require", "module", "__filename", "__dirname"],
  ...["jitiImport", "jitiESMResolve"],
];

/** Keeps `module` in the outermost scope of each of the module's functions, to tell where a function is from. */
const MARKER = "\n;() => module;";

/** A process can load a native addon only once. */
const addonDigests = new Map<string, string>();

export const isInPackage = (file: string): boolean => file.split(sep).includes("node_modules");

/** One file of a config or a plugin. It is read once, so its digest is of the bytes that run. */
export class UserModule implements ModuleNode {
  readonly digest: string;
  readonly size: number;
  readonly imports: Map<string, Import> = new Map();
  readonly doubt: string | undefined;
  readonly module: Module;
  started = false;
  /** Settles when an ES module has waited for its imports and its own `await`s. */
  evaluation: Promise<void> | undefined;
  readonly #source: string;
  readonly #kind: "addon" | "json" | "commonjs" | "module";
  #jiti: Jiti | undefined;

  constructor(readonly file: string) {
    const bytes = readFileSync(file);
    const data = ({ ".node": "addon", ".json": "json" } as const)[extname(file) as ".node" | ".json"];
    this.digest = digestOf(bytes);
    this.size = bytes.length;
    this.#source = data === "addon" ? "" : new TextDecoder().decode(bytes).replace(/^#!/, "//");
    this.#kind = data ?? (isCommonJs(file, this.#source) ? "commonjs" : "module");
    // A module without a parent takes itself for the main program.
    this.module = Object.assign(new Module(file, new Module("")), {
      filename: file,
      paths: createRequire(file).resolve.paths("package") ?? [],
    });
    if (data === "addon" && !addonDigests.has(file)) addonDigests.set(file, this.digest);
    if (data === "addon" && addonDigests.get(file) !== this.digest)
      this.doubt = `${file} has changed, and Node cannot load it again`;
    else if (!data && HIDDEN_IMPORT.test(this.#source))
      this.doubt = `${file} imports modules in a way that dart-build cannot follow`;
  }

  /** Whether it may ask for a module and be unable to wait for it. */
  get mayRequire(): boolean {
    return this.#kind === "commonjs" || /require/i.test(this.#source);
  }

  /** The file that `specifier` means, as seen from the file `from`. */
  locate(specifier: string, how: "import" | "require", from: string = this.file): string {
    try {
      return this.#resolve(specifier, how, from);
    } catch (error) {
      const lent = lentModule(specifier);
      if (lent) return lent;
      throw error;
    }
  }

  #resolve(specifier: string, how: "import" | "require", from: string): string {
    // A published package expects exactly Node's rules. jiti's also find TypeScript, and need no extension.
    if (how === "require" && this.#kind === "commonjs" && isInPackage(from))
      return createRequire(from).resolve(specifier);
    this.#jiti ??= jitiFor(this.file);
    const jiti = from === this.file ? this.#jiti : jitiFor(from);
    return how === "require" ? resolve(jiti.resolve(specifier)) : fileURLToPath(jiti.esmResolve(specifier));
  }

  /** With `async`, an ES module may use `await`, and has finished only when `evaluation` has. */
  run(linker: Linker, async: boolean): void {
    const { module } = this;
    const finish = (): void => {
      module.loaded = true;
    };
    this.started = true;
    Object.assign(module, { require: linker.require, import: linker.import });
    try {
      const running = this.#execute(linker, async);
      if (running) this.evaluation = running.then(finish);
      else finish();
    } catch (error) {
      // As in Node, the next `require` tries again.
      this.started = false;
      module.exports = {};
      throw error;
    }
  }

  #execute(linker: Linker, async: boolean): Promise<void> | undefined {
    const { file, module } = this;
    if (this.#kind === "module") return this.#executeCompiled(linker, async);
    if (this.#kind === "addon") module.exports = createRequire(file)(file);
    else if (this.#kind === "json") module.exports = parseJson(this.#source, file);
    else {
      const source = redirectImports(this.#source, "module.import") + MARKER;
      (module as Module & { _compile(...args: string[]): void })._compile(source, file, "commonjs");
    }
    return undefined;
  }

  #executeCompiled(linker: Linker, async: boolean): Promise<void> | undefined {
    const { file, module } = this;
    const code = compileModule(file, this.#source, async) + MARKER;
    const body = runInThisContext(`(${async ? "async " : ""}function (${MODULE_PARAMETERS}) {${code}\n})`, {
      filename: file,
      displayErrors: false,
    });
    const require = Object.assign(
      (specifier: string) => linker.namespace(linker.require(specifier)),
      createRequire(file),
      { resolve: (specifier: string) => this.locate(specifier, "require") },
    );
    const esmResolve = (specifier: string): string => jitiFor(file).esmResolve(specifier);
    return body(module.exports, require, module, file, dirname(file), linker.import, esmResolve);
  }
}

function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new SyntaxError(`${file}: ${(cause as Error).message}`, { cause });
  }
}
