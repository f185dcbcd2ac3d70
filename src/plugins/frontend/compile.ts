import * as z from "zod/mini";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { Residents } from "../../core/residents.ts";
import { effectiveDefines, frontendArgs } from "../../dart/compiler/frontend-args.ts";
import { parseCompilerMessages } from "../../dart/compiler/messages.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { type HashedFile, isHashedFile } from "../../system/digest.ts";
import { letClockTick } from "../../system/files/generated-files.ts";
import { status } from "../../system/files/status.ts";
import { type Compiled, type CompileJob, Compiler } from "./compiler.ts";
import { compileHot } from "./hot.ts";
import { RebuildPolicy, SeriesPolicy } from "./policies.ts";
import { type OpenView, type SourceView, viewFor } from "./views.ts";

/** File times come from a coarse clock, so an edit this recent may have the same time as a step that starts now. */
const SAME_TICK_MS = 20;

/** Marks an entry point as one of many that are compiled in a row, such as a package's test suites. */
export interface Series {
  /** Whether the others may start from its kernel. One that imports little would be a poor start. */
  readonly isTypical: boolean;
  /** Keeps the compiler in the builder's place, so that the other members of the workspace can go on with it. */
  readonly shared?: Residents | undefined;
}

/** Compiles the whole program, as a cached step. */
export async function compileProgram(build: Build, series?: Series): Promise<Kernel> {
  const settings = build.target.kernel(build.sdks, build.mode);
  const platform = build.file(settings.platform);
  const view = viewFor(build, workingFolder(build, series));
  await waitOutEdits(build);
  const file = await build.step({
    name: "frontend",
    supportsDryRun: true,
    // The programs of one package share most of their code.
    siblingsBy: series?.isTypical === false ? undefined : ["the entry point"],
    // A seed can be read without its sources.
    seeds: !series && !build.hasSecretSources,
    schema: z.custom(isHashedFile),
    inputs: {
      frontend_server: build.sdks.dart.frontendServer.files.map((path) => build.file(path)),
      "the platform libraries": platform,
      "the package config": view.key,
      "the entry point": build.sourceUri(build.project.entry),
      "the added sources": build.sources,
      "the compiler's settings": [settings.compilerTarget, settings.frontendArgs, series !== undefined],
      defines: effectiveDefines(settings, build.defines),
    },
    run: (step) => compileIn(view, build, step, series),
  });
  return { file, platform, state: "unlinked" };
}

/** Compiles the project for a builder with the option `hot`. */
export async function compileForReload(build: Build): Promise<Kernel> {
  const platform = build.file(build.target.kernel(build.sdks, build.mode).platform);
  const request = { ...commandOf(build), view: viewFor(build), platform };
  const { compiler, compiled, kernel } = await compileHot(build, request);
  return orFail(kernel, compiled, compiler.view, build);
}

/**
 * A step is not stored if a source is as new as the step itself, since the edit may have come while it ran. The next
 * compile could then not go on in the running process. So an edit that has only just been saved costs one clock tick.
 */
async function waitOutEdits({ changed }: Build): Promise<void> {
  const since = Date.now() - SAME_TICK_MS;
  if (changed.some((path) => (status(path)?.ctimeMs ?? 0) > since)) await letClockTick();
}

function commandOf(build: Build): Pick<CompileJob, "args" | "entry"> {
  const args = [
    ...frontendArgs(build.target.kernel(build.sdks, build.mode), build.defines),
    ...build.sources.flatMap((uri) => ["--source", uri]),
  ];
  return { args, entry: build.sourceUri(build.project.entry) };
}

function workingFolder({ project }: Build, series: Series | undefined): string {
  return series?.shared ? project.workspaceRoot : project.root;
}

async function compileIn(
  view: SourceView,
  build: Build,
  step: StepContext,
  series?: Series,
): Promise<HashedFile> {
  const compiler =
    build.recurring && !step.dryRun
      ? await (series?.shared ?? build).keep(
          "compiler",
          [view.key, workingFolder(build, series), build.packages.all, build.sdks.dart.root],
          (dir) => new Compiler(dir, view, series ? new SeriesPolicy() : new RebuildPolicy()),
        )
      : new Compiler(step.dir, view);
  const compiled = await compiler.compile({ ...commandOf(build), build, step });
  const messages = diagnosticsOf(compiled, compiler.view).map(({ message }) => message);
  const wider = compiler.view.retry(messages.join("\n"));
  if (wider) return compileIn(wider, build, step, series);
  step.discovered(compiled.sources);
  return orFail(compiled.kernel, compiled, compiler.view, build);
}

function diagnosticsOf({ reply }: Compiled, view: OpenView): Diagnostic[] {
  return parseCompilerMessages(reply.messages, (uri) => view.toPath(uri) ?? uri);
}

/** Reports the compiler's messages, and gives the kernel. If there is none, the last error is thrown. */
function orFail<T>(kernel: T | undefined, compiled: Compiled, view: OpenView, build: Build): T {
  const diagnostics = diagnosticsOf(compiled, view).map(({ message, hint, ...rest }) => ({
    ...rest,
    message: view.reveal(message),
    hint: hint && view.reveal(hint),
  }));
  const error = kernel ? undefined : diagnostics.findLast(({ severity }) => severity === "error");
  for (const diagnostic of diagnostics) if (diagnostic !== error) build.report(diagnostic);
  if (kernel) return kernel;
  throw error ? new BuildError(error) : (compiled.failure ?? compileError(compiled));
}

/** The compiler's own text, for a failure that has no diagnostics. */
export function compileError({ reply }: Compiled): BuildError {
  return new BuildError({
    code: "compile-error",
    message: reply.messages.join("\n") || "The compiler failed.",
  });
}
