import type { StepContext } from "../../cache/steps/step.ts";
import type { Build } from "../../core/build.ts";
import { findLinker, findSymbolTools, type Linker, type SymbolTools } from "../../dart/linker/index.ts";
import type { Platform } from "../../remote/settings.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { linkTargetOf } from "../../targets/target.ts";
import { macWorkerOf } from "../../targets/tools.ts";
import { DSYM, DSYM_FILE } from "./symbols.ts";

const symbolTools = new WeakMap<Build, Promise<SymbolTools | undefined>>();

/** Undefined only in a dry run, which goes on without the commands of a tool that is missing. */
export function symbolToolsFor(build: Build): Promise<SymbolTools | undefined> {
  if (!symbolTools.has(build))
    symbolTools.set(
      build,
      find(build, (run) => findSymbolTools(run, build.options.env, workerOf(build))),
    );
  return symbolTools.get(build) as Promise<SymbolTools | undefined>;
}

export function linkerFor(build: Build, minOS: string | undefined): Promise<Linker | undefined> {
  const { os, cpu } = linkTargetOf(build.target);
  return find(build, (run) => findLinker({ os, cpu, minOS }, run, build.options.env, workerOf(build)));
}

function workerOf({ target, options }: Build): Platform | undefined {
  return macWorkerOf(target, options.remoteExecutor);
}

async function find<T>(
  build: Build,
  search: (run: StepContext["exec"]) => Promise<T>,
): Promise<T | undefined> {
  try {
    // Never cached: which Xcode is selected can change with no file of ours changing.
    return await build.step({
      name: "find the tools",
      cache: false,
      quiet: true,
      supportsDryRun: true,
      run: (step) => search(step.exec),
    });
  } catch (error) {
    if (!build.options.dryRun || !(error instanceof MissingToolError)) throw error;
    build.report({ ...error.diagnostic, severity: "warning" });
    return undefined;
  }
}

/** What stands for the tools in a step's key. */
export function programsOf(tools: Linker | SymbolTools | undefined, build: Build): (HashedFile | Platform)[] {
  if (tools?.worker) return [tools.worker];
  return tools?.programs.map((path) => build.file(path)) ?? [];
}

/** The library names its object file by a path from the step's folder, so this runs in the step that made both. */
export async function extractDsym(
  tools: SymbolTools,
  library: string,
  step: StepContext,
): Promise<HashedFile> {
  await tools.extractSymbols({ library, dsym: step.path(DSYM), cwd: step.dir }, step.exec);
  return step.output(DSYM_FILE);
}
