import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Bundle, BundleEntry, Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { programName } from "../../dart/project/project.ts";
import { defaultSymbolsDir } from "../../dart/symbols/files.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { digestData, type HashedFile, isHashedFile } from "../../system/digest.ts";
import { depfileInputs } from "../../system/files/depfile.ts";
import { toolFailed } from "../../system/processes/tool.ts";
import { compileSources } from "./compile-sources.ts";
import {
  backEndCommand,
  type Compilation,
  compilationOf,
  DEPS,
  inputsOf,
  KERNEL,
  wholeCommand,
} from "./compilers.ts";
import { parseMessages } from "./messages.ts";
import type { WebOptions } from "./options.ts";
import { Sources } from "./sources.ts";

const MAP = ".map";

/** A compiler's output files, by name. */
type Files = Record<string, HashedFile>;
const FilesSchema = z.record(z.string().check(z.regex(/^[^/\\]+$/)), z.custom<HashedFile>(isHashedFile));

interface Job {
  readonly compilation: Compilation;
  /** The name of the file that a page loads. */
  readonly main: string;
  /** Whether the source maps hold the sources. */
  readonly embedsSources: boolean;
  readonly build: Build;
}

/** Compiles the program to the files that a page loads, and puts their source maps beside them or with the symbols. */
export async function compileBundle(settings: WebOptions, build: Build): Promise<Bundle> {
  const { target, project, options, mode, format, kernel } = build;
  const main = `${programName(project)}.${format}`;
  const shipsMaps =
    settings.shipSourceMaps ?? (mode === "debug" || (mode === "profile" && !options.splitDebugInfo));
  const job: Job = { compilation: compilationOf(settings, build), main, embedsSources: shipsMaps, build };
  const files = await (kernel ? compileKernel(kernel, job) : compileWhole(job));

  const symbols = join(
    options.splitDebugInfo ?? defaultSymbolsDir(project.root),
    options.subfolder ?? "",
    target.name,
  );
  // The next release replaces the first copy. Two releases may have the same code, and differ only in their lines.
  const id = [files[main]?.digest, digestData(Object.values(files).map(({ digest }) => digest))]
    .map((digest) => digest?.slice(0, 12))
    .join("-");
  const mapFolders = [symbols, ...(build.recurring ? [] : [join(symbols, "by-digest", id)])];
  const entries: BundleEntry[] = [];
  for (const [path, file] of Object.entries(files)) {
    if (shipsMaps || !path.endsWith(MAP)) entries.push({ path, file, sourceMap: files[path + MAP] });
    else for (const folder of mapFolders) build.emit(join(folder, path), file);
  }
  return { directory: target.name, artifacts: { [target.name]: main }, entries };
}

/** Without a kernel in between, dart2js is about a fifth faster, and dart2wasm a little. */
function compileWhole(job: Job): Promise<Files> {
  const { compilation, main, build } = job;
  return compileSources<Files>(
    {
      name: compilation.compiler,
      schema: FilesSchema,
      inputs: outputInputs(job),
      command: (entry) => wholeCommand(compilation, entry, main, build),
      async sourcesRead(cwd, step) {
        const list = readFileSync(join(cwd, main + DEPS), "utf8");
        if (compilation.compiler === "dart2js") return list.split(/\r?\n/).filter(Boolean);
        const paths = depfileInputs(list);
        if (!paths) step.doNotStore("its list of the files that it read cannot be parsed");
        return (paths ?? []).map((path) => pathToFileURL(resolve(cwd, path)).href);
      },
      result: (cwd, step, toPath) =>
        collect(cwd, step, job, async () => (uri) => {
          const path = toPath(uri);
          return path && build.packages.toUri(path);
        }),
    },
    compilation,
    build,
  );
}

function compileKernel(kernel: Kernel, job: Job): Promise<Files> {
  const { compilation, main, build } = job;
  const command = backEndCommand(compilation, main, build);
  return build.step({
    name: compilation.compiler,
    supportsDryRun: true,
    schema: FilesSchema,
    inputs: {
      ...inputsOf(compilation, command, build),
      "the kernel": kernel.file,
      ...outputInputs(job),
    },
    async run(step) {
      step.stage(kernel.file, KERNEL);
      const result = await step.exec({ ...command, allowFailure: true });
      const diagnostics = parseMessages(result, (uri) => new Sources(build).toPath(uri, step.dir));
      const error = diagnostics.findLast(({ severity }) => severity === "error");
      for (const diagnostic of diagnostics) if (diagnostic !== error) build.report(diagnostic);
      if (result.exitCode !== 0) throw error ? new BuildError(error) : toolFailed(command, result);
      return collect(step.dir, step, job, async () =>
        (await import("./source-maps.ts")).importUrisIn(kernel.file),
      );
    },
  });
}

function outputInputs({ main, embedsSources }: Job): Record<string, unknown> {
  return { "the output's name": main, "whether the source maps hold the sources": embedsSources };
}

/** What a compiler has written in `dir`, with its source maps rewritten. */
async function collect(
  dir: string,
  step: StepContext,
  { main, embedsSources, build }: Job,
  importUris: () => Promise<(uri: string) => string | undefined>,
): Promise<Files> {
  if (step.dryRun) return { [main]: step.output(join(dir, main)) };
  // The list of inputs names this machine's files.
  const names = readdirSync(dir, { withFileTypes: true })
    .filter((entry) => entry.isFile() && ![KERNEL, main + DEPS].includes(entry.name))
    .map(({ name }) => name);
  const maps = names.filter((name) => name.endsWith(MAP)).map((name) => join(dir, name));
  (await import("./source-maps.ts")).rewriteSourceMaps(maps, await importUris(), embedsSources, build);
  return Object.fromEntries(names.sort().map((name) => [name, step.output(join(dir, name))]));
}
