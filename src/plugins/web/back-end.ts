import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Bundle, BundleEntry, Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { programName } from "../../dart/project/project.ts";
import { defaultSymbolsDir } from "../../dart/symbols/files.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type HashedFile, isHashedFile } from "../../system/digest.ts";
import { toolFailed } from "../../system/processes/tool.ts";
import { backEndCommand, compilationOf, inputsOf, KERNEL } from "./compilers.ts";
import { parseMessages } from "./messages.ts";
import type { WebOptions } from "./options.ts";
import { Sources } from "./sources.ts";

const MAP = ".map";

/** Compiles the kernel to the files that a page loads, and puts their source maps beside them or with the symbols. */
export async function compileBundle(kernel: Kernel, settings: WebOptions, build: Build): Promise<Bundle> {
  const { target, project, options, mode, format } = build;
  const main = `${programName(project)}.${format}`;
  const shipsMaps = settings.shipSourceMaps ?? mode !== "release";
  const files = await compile(kernel, main, shipsMaps, settings, build);

  const symbols = join(
    options.splitDebugInfo ?? defaultSymbolsDir(project.root),
    options.subfolder ?? "",
    target.name,
  );
  const entries: BundleEntry[] = [];
  for (const [path, file] of Object.entries(files)) {
    if (shipsMaps || !path.endsWith(MAP)) entries.push({ path, file, sourceMap: files[path + MAP] });
    else build.emit(join(symbols, path), file);
  }
  return { directory: target.name, artifacts: { [target.name]: main }, entries };
}

function compile(
  kernel: Kernel,
  main: string,
  embedsSources: boolean,
  settings: WebOptions,
  build: Build,
): Promise<Record<string, HashedFile>> {
  const compilation = compilationOf(settings, build);
  const command = backEndCommand(compilation, main, build);
  return build.step({
    name: compilation.compiler,
    supportsDryRun: true,
    schema: z.record(z.string().check(z.regex(/^[^/\\]+$/)), z.custom(isHashedFile)),
    inputs: {
      ...inputsOf(compilation, command, build),
      "the kernel": kernel.file,
      "the output's name": main,
      "whether the source maps hold the sources": embedsSources,
    },
    async run(step) {
      step.stage(kernel.file, KERNEL);
      const result = await step.exec({ ...command, allowFailure: true });
      const diagnostics = parseMessages(result, (uri) => new Sources(build).toPath(uri, step.dir));
      const error = diagnostics.findLast(({ severity }) => severity === "error");
      for (const diagnostic of diagnostics) if (diagnostic !== error) build.report(diagnostic);
      if (result.exitCode !== 0) throw error ? new BuildError(error) : toolFailed(command, result);
      if (step.dryRun) return { [main]: step.output(main) };

      // The list of inputs names this machine's files.
      const names = readdirSync(step.dir).filter((name) => name !== KERNEL && name !== `${main}.deps`);
      const maps = names.filter((name) => name.endsWith(MAP)).map((name) => step.path(name));
      (await import("./source-maps.ts")).rewriteSourceMaps(maps, kernel.file, embedsSources, build);
      return Object.fromEntries(names.sort().map((name) => [name, step.output(name)]));
    },
  });
}
