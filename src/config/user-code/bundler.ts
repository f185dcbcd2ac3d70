/** Bundles a config or a plugin with esbuild, as Vite does its config. The code expects the names that `run.ts` gives it. */
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "es-module-lexer/minimal/js";
import * as esbuild from "esbuild";
import { digestOf } from "../../system/digest.ts";
import { decodeText } from "../../system/files/text.ts";
import { type Bundle, resolutionState } from "./bundle.ts";
import { hasFallback, isOwnModule } from "./lent-modules.ts";
import { EXTENSIONS, isPath, manifestsAbove, resolutionInputsOf } from "./resolution-inputs.ts";

const LOADERS: Readonly<Record<string, esbuild.Loader>> = {
  ...{ "": "js", ".js": "js", ".mjs": "js", ".cjs": "js", ".jsx": "jsx", ".json": "json" },
  ...{ ".ts": "ts", ".mts": "ts", ".cts": "ts", ".tsx": "tsx" },
};

/** Stubs that ask for a module at run time. They keep `import` statements out of the bundle, which is a function's body. */
const AT_RUN_TIME = "run-time";
const MENTIONS_OWN_PATH = /\bimport\s*\.\s*meta\b|\b__(?:dir|file)name\b/;
const HIDDEN_IMPORT = /\b(?:Function|eval)\s*\([^()]*\bimport\s*\(/;

/** Undefined if `specifier` leads nowhere. Adds each file to `files` as it is read. */
export async function bundleModule(
  specifier: string,
  dir: string,
  files: Set<string>,
): Promise<Bundle | undefined> {
  const inputs = new InputRecorder(files);
  try {
    const { outputFiles, metafile } = await esbuild.build({
      stdin: {
        contents: `import * as entry from ${JSON.stringify(specifier)}; __host.exports = entry;`,
        resolveDir: dir,
      },
      absWorkingDir: dir,
      outfile: "bundle.js",
      write: false,
      bundle: true,
      metafile: true,
      format: "esm",
      platform: "node",
      target: `node${process.versions.node}`,
      // Resolve and run as Node would: no tsconfig, no condition "module", and no code left out.
      tsconfigRaw: {},
      conditions: [],
      resolveExtensions: [...EXTENSIONS],
      treeShaking: false,
      ignoreAnnotations: true,
      define: { "import.meta": "__meta", __dirname: "__meta.dirname", __filename: "__meta.filename" },
      sourcemap: "external",
      sourcesContent: false,
      logLevel: "silent",
      plugins: [{ name: "dart-build", setup: (build) => inputs.attach(build) }],
    });
    const textOf = (extension: string): string =>
      outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "";
    const imports = Object.values(metafile.inputs).flatMap((input) => input.imports);
    return {
      entry: inputs.entry as string,
      code: redirectImports(textOf(".js")),
      sourceMap: textOf(".map"),
      modules: inputs.modules,
      resolutionInputs: inputs.resolutionInputs,
      missing: inputs.missing,
      lent: [...inputs.lent],
      hiddenImporter: inputs.hiddenImporter,
      reusable: !imports.some(({ path }) => path.includes("*")),
    };
  } catch (error) {
    const [first] = (error as Partial<esbuild.BuildFailure>).errors ?? [];
    if (!first) throw error;
    if (inputs.entry === undefined) return undefined;
    const { text, location: at } = first;
    throw new SyntaxError(at ? `${text} (${resolve(dir, at.file)}:${at.line}:${at.column + 1})` : text);
  }
}

/** An esbuild plugin that reads each file itself, so that a digest is of the very bytes that were bundled. */
class InputRecorder {
  entry: string | undefined;
  hiddenImporter: string | undefined;
  readonly modules: Record<string, string> = {};
  readonly resolutionInputs: Record<string, string> = {};
  readonly missing: string[] = [];
  readonly lent = new Set<string>();

  constructor(private readonly files: Set<string>) {}

  attach(build: esbuild.PluginBuild): void {
    build.onResolve({ filter: /^/ }, (args) =>
      args.pluginData === this ? undefined : this.#resolve(build, args),
    );
    build.onLoad({ filter: /^/, namespace: AT_RUN_TIME }, ({ path }) => requireStub(path));
    build.onLoad({ filter: /^/, namespace: "file" }, ({ path }) => this.#load(path));
  }

  async #resolve(
    build: esbuild.PluginBuild,
    { path, importer, kind, resolveDir }: esbuild.OnResolveArgs,
  ): Promise<esbuild.OnResolveResult | undefined> {
    const isEntry = importer === "<stdin>";
    if (path.startsWith("data:")) return undefined;
    if (!isEntry && isBuiltin(path)) return { path, namespace: AT_RUN_TIME };
    if (!isEntry && isOwnModule(path)) return this.#lend(path);

    const specifier = path.startsWith("file:") ? fileURLToPath(path) : path;
    const candidates = resolutionInputsOf(specifier, resolveDir);
    this.#noteResolutionInputs(candidates);
    const found = await build.resolve(specifier, { importer, kind, resolveDir, pluginData: this });
    if (found.errors.length === 0 && !found.external) {
      if (isEntry) this.entry = found.path;
      // Only when esbuild resolves a module itself does it heed the "type" of the module's package.
      return isEntry || specifier !== path ? { path: found.path } : undefined;
    }
    if (!isEntry && hasFallback(path)) return this.#lend(path);
    for (const file of isPath(specifier) ? candidates : []) {
      this.missing.push(file);
      this.files.add(file);
    }
    // An optional dependency must fail only if the code asks for it.
    return kind === "import-statement"
      ? { errors: [{ text: `Cannot find module "${path}"` }] }
      : { external: true };
  }

  #lend(path: string): esbuild.OnResolveResult {
    this.lent.add(path);
    return { path, namespace: AT_RUN_TIME };
  }

  #load(path: string): esbuild.OnLoadResult {
    this.files.add(path);
    this.#noteResolutionInputs(manifestsAbove(dirname(path)));
    const bytes = readFileSync(path);
    this.modules[path] = digestOf(bytes);
    const loader = LOADERS[extname(path)];
    if (!loader) return requireStub(path);
    const source = decodeText(bytes);
    if (loader === "json") return { contents: source, loader };
    if (HIDDEN_IMPORT.test(source)) this.hiddenImporter = path;
    // Only a module that asks for its path gets it, since the path ties the plugin's key to this checkout.
    const meta = MENTIONS_OWN_PATH.test(source) ? `const __meta = __host.meta(${JSON.stringify(path)});` : "";
    return { contents: meta + source.replace(/^#!/, "//"), loader };
  }

  #noteResolutionInputs(paths: readonly string[]): void {
    for (const path of paths) this.resolutionInputs[path] ??= resolutionState(path);
  }
}

function requireStub(specifier: string): esbuild.OnLoadResult {
  return { contents: `module.exports = __host.require(${JSON.stringify(specifier)});` };
}

/** Turns each `import()` that esbuild could not follow into `__load()`, which is as long, so the source map still fits. */
function redirectImports(code: string): string {
  const starts = parse(code)[0].flatMap(({ d: parenthesis, ss: start }) => (parenthesis >= 0 ? start : []));
  const resumes = [0, ...starts.sort((a, b) => a - b).map((start) => start + "import".length)];
  return resumes.map((from, index) => code.slice(from, starts[index])).join("__load");
}
