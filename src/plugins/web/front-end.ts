import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { missingMain } from "../../dart/load-checks/main.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { type HashedFile, isHashedFile } from "../../system/digest.ts";
import { Globs } from "../../system/files/globs.ts";
import { toolFailed } from "../../system/processes/tool.ts";
import {
  type Command,
  type Compilation,
  compilationOf,
  dart2jsDefines,
  frontEndCommand,
  inputsOf,
  KERNEL,
  kernelWorkerCommand,
} from "./compilers.ts";
import { parseMessages } from "./messages.ts";
import type { WebOptions } from "./options.ts";
import { Sources } from "./sources.ts";

/** Compiles the sources to a kernel that has the `dart:` libraries too. */
export async function compileKernel(settings: WebOptions, build: Build): Promise<Kernel> {
  const compilation = compilationOf(settings, build);
  const { compiler, platform, defines } = compilation;
  const compile = (name: string, command: (entry: string) => Command): Promise<HashedFile> =>
    compileStep(name, command, compilation, build);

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

function compileStep(
  name: string,
  command: (entry: string) => Command,
  compilation: Compilation,
  build: Build,
): Promise<HashedFile> {
  async function attempt(step: StepContext, sources: Sources, cwd: string): Promise<HashedFile> {
    mkdirSync(cwd, { recursive: true });
    sources.mount(cwd);
    const call = command(sources.entry);
    const result = await step.exec({ ...call, cwd, allowFailure: true });
    const toPath = (uri: string): string | undefined => sources.toPath(uri, cwd);
    const messages = parseMessages(result, toPath);
    const diagnostics = messages.map(({ message, hint, ...rest }) => ({
      ...rest,
      message: sources.reveal(message, cwd),
      hint: hint && sources.reveal(hint, cwd),
    }));
    if (result.exitCode === 0) {
      for (const diagnostic of diagnostics) build.report(diagnostic);
      const kernel = step.output(join(cwd, KERNEL));
      if (!step.dryRun) step.discovered((await sourcesOf(kernel, step)).flatMap((uri) => toPath(uri) ?? []));
      return kernel;
    }
    const wider = sources.retry(messages.map(({ message }) => message).join("\n"), cwd);
    if (wider) return attempt(step, wider, join(cwd, "wider"));
    await trackSuspects(diagnostics, step, build);
    throw failure(diagnostics, build) ?? toolFailed(call, result);
  }

  const sources = new Sources(build);
  return build.step({
    name,
    supportsDryRun: true,
    schema: z.custom(isHashedFile),
    inputs: {
      ...inputsOf(compilation, command(sources.entry), build),
      "the package config": sources.key,
      "the entry point": build.sourceUri(sources.main),
      "the added sources": build.sources,
    },
    run: (step) => attempt(step, sources, step.dir),
  });
}

/** Only one of the front ends lists the files that it read, and each puts them in the kernel. */
async function sourcesOf(kernel: HashedFile, step: StepContext): Promise<string[]> {
  const { embeddedSources } = await import("../../dart/compiler/source-table.ts");
  const uris = embeddedSources(readFileSync(kernel.path)).map(({ uri }) => uri);
  if (uris.length === 0) step.doNotStore("its kernel does not say which files were read");
  return uris.filter((uri) => uri !== "");
}

/** A front end that fails does not say what it read, so a watch waits for any file that might hold the cause. */
async function trackSuspects(
  diagnostics: readonly Diagnostic[],
  step: StepContext,
  build: Build,
): Promise<void> {
  if (!build.recurring) return;
  const { changed, unchanged } = await step.sincePrevious();
  const named = diagnostics.flatMap(({ location }) => location?.file ?? []);
  const { root } = build.project;
  const track = (path: string): void => build.track(path);
  const own = new Globs(root, ["**/*.dart"]).find({ track, avoid: [join(root, "build")] });
  for (const path of [...changed, ...unchanged, ...named, ...own.map((file) => join(root, file))])
    track(path);
}

/** Reports the compiler's messages but for the last error, which it gives. */
function failure(diagnostics: readonly Diagnostic[], build: Build): BuildError | undefined {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const lacksMain = ({ message }: Diagnostic): boolean => message.startsWith("No 'main' method found");
  if (errors.length > 0 && errors.every(lacksMain))
    return new BuildError(missingMain("The entry point", build.project.entry));
  const last = errors.findLast((error) => !lacksMain(error));
  for (const each of diagnostics) if (each !== last && !lacksMain(each)) build.report(each);
  return last && new BuildError(last);
}
