import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type HashedFile, isHashedFile } from "../../system/digest.ts";
import { compileSources } from "./compile-sources.ts";
import {
  type Command,
  compilationOf,
  dart2jsDefines,
  frontEndCommand,
  KERNEL,
  kernelWorkerCommand,
} from "./compilers.ts";
import type { WebOptions } from "./options.ts";

/** Compiles the sources to a kernel that has the `dart:` libraries too. */
export async function compileKernel(settings: WebOptions, build: Build): Promise<Kernel> {
  const compilation = compilationOf(settings, build);
  const { compiler, platform, defines } = compilation;
  const compile = (name: string, command: (entry: string) => Command): Promise<HashedFile> =>
    compileSources(
      {
        name,
        command,
        schema: z.custom(isHashedFile),
        sourcesRead: sourcesOf,
        result: async (cwd, step) => step.output(join(cwd, KERNEL)),
      },
      compilation,
      build,
    );

  // kernel_worker would cut a define off at a comma.
  const canKeepBranches = compiler === "dart2js" && !Object.entries(defines).flat().join("").includes(",");
  if (canKeepBranches && build.transforms.length > 0) {
    const all = dart2jsDefines(compilation);
    const file = await compile("frontend", (entry) => kernelWorkerCommand(compilation, all, entry, build));
    return { file, platform, state: "linked" };
  }
  build.compileAllBranches = () =>
    compile("frontend, with all branches", (entry) =>
      kernelWorkerCommand(compilation, undefined, entry, build),
    );
  const file = await compile("frontend", (entry) => frontEndCommand(compilation, entry, build));
  return { file, platform, state: "linked" };
}

/** Only one of the front ends lists the files that it read, and each names them in the kernel. */
async function sourcesOf(cwd: string, step: StepContext): Promise<string[]> {
  const { embeddedSources } = await import("../../dart/compiler/source-table.ts");
  const kernel = readFileSync(join(cwd, KERNEL));
  const uris = embeddedSources(kernel).map(({ uri }) => uri);
  const parts = await partsIn(kernel);
  if (uris.length === 0 || !parts) step.doNotStore("its kernel does not say which files were read");
  return [...new Set([...uris, ...(parts ?? [])])].filter((uri) => uri !== "");
}

/** The table of sources leaves out a part that declares nothing. Undefined if the kernel's format is unknown. */
async function partsIn(kernel: Buffer): Promise<string[] | undefined> {
  const { readProgram } = await import("../../kernel/index.ts");
  try {
    return readProgram(kernel)
      .libraries()
      .flatMap(({ parts, fileUri }) => parts.map(({ uri }) => new URL(uri, fileUri).href));
  } catch (error) {
    if (error instanceof BuildError) return undefined;
    throw error;
  }
}
