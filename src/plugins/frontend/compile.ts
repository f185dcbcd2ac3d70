import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { effectiveDefines, frontendArgs } from "../../dart/compiler/frontend-args.ts";
import type { HashedFile } from "../../system/digest.ts";
import { compileOnce } from "./once.ts";
import { type SourceView, viewFor } from "./views.ts";

/** Compiles the whole program, as a cached step. */
export async function compileSources(build: Build): Promise<Kernel> {
  const settings = build.target.kernel(build.sdks, build.mode);
  const platform = build.file(settings.platform);
  const view = viewFor(build);
  const file = await build.step({
    name: "frontend",
    supportsDryRun: true,
    // The programs of one package share most of their code.
    siblingsBy: ["the entry point"],
    seeds: true,
    inputs: frontendInputs(build, platform, view.key),
    run: (step) => compile(build, step, view),
  });
  return { file, platform, state: "unlinked" };
}

/** All that shapes the compiler's output, but for the sources. */
export function frontendInputs(
  build: Build,
  platform: HashedFile,
  packages: unknown,
): Record<string, unknown> {
  const settings = build.target.kernel(build.sdks, build.mode);
  return {
    frontend_server: build.sdks.dart.frontendServer.files.map((path) => build.file(path)),
    "the platform libraries": platform,
    "the package config": packages,
    "the entry point": build.sourceUri(build.project.entry),
    "the added sources": build.sources,
    "the compiler's settings": [settings.compilerTarget, settings.frontendArgs],
    defines: effectiveDefines(settings, build.defines),
  };
}

/** What all back ends give the compiler, but for its files. The entry point is last. */
export function compilerArgs(build: Build): string[] {
  return [
    ...frontendArgs(build.target.kernel(build.sdks, build.mode), build.defines),
    ...build.sources.flatMap((uri) => ["--source", uri]),
    build.sourceUri(build.project.entry),
  ];
}

async function compile(build: Build, step: StepContext, view: SourceView): Promise<HashedFile> {
  const request = { build, step, view, args: compilerArgs(build) };
  const keeps = build.recurring && !step.dryRun;
  const { open, diagnostics, sources, failure } =
    (keeps ? await (await import("./kept.ts")).compileKept(request) : undefined) ??
    (await compileOnce(request));
  const wider = open.retry(diagnostics.map(({ message }) => message).join("\n"));
  if (wider) return compile(build, step, wider);

  step.discovered(sources);
  for (const diagnostic of diagnostics) {
    const { message, hint } = diagnostic;
    build.report({ ...diagnostic, message: open.reveal(message), hint: hint && open.reveal(hint) });
  }
  if (failure && !diagnostics.some(({ severity }) => severity === "error")) throw failure;
  return step.output("app.dill");
}
