import { existsSync, rmSync } from "node:fs";
import {
  type Build,
  type HashedFile,
  type Kernel,
  type StepContext,
  type ToolResult,
  toolFailed,
} from "../../api.ts";
import { effectiveDefines, frontendArgs, parseCompilerOutput } from "../../compat.ts";
import { startFromPrevious } from "./starting-point.ts";
import { type SourceView, viewFor } from "./views.ts";

/** The back end that starts a process for each compile. */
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
    run: (step) => compile(build, step, view, compilerArgs(build)),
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

async function compile(
  build: Build,
  step: StepContext,
  view: SourceView,
  args: readonly string[],
): Promise<HashedFile> {
  const tool = build.sdks.dart.frontendServer;
  const open = view.open(step);
  const [state, output] = [step.path("previous.dill"), step.path("app.dill")];
  const call = {
    ...tool,
    args: [...open.args, "--initialize-from-dill", state, "--output-dill", output, ...args.map(open.adapt)],
    cwd: build.project.root,
    allowFailure: true,
  };
  // Transforms work on copies, so the previous output is never a transformed one.
  const start = await startFromPrevious(step, state, open.toPath);
  let result = await step.exec(call);
  const trusted = result.exitCode === 0 ? await start.confirm(output) : !crashedOn(state, result);
  if (!trusted) result = await step.exec(call);
  const { diagnostics, sources } = parseCompilerOutput(result.stdout, (uri) => open.toPath(uri) ?? uri);
  const wider = open.retry(diagnostics.map(({ message }) => message).join("\n"));
  if (wider) return compile(build, step, wider, args);

  step.discovered([...sources.flatMap((uri) => open.toPath(uri) ?? []), ...start.unlisted]);
  for (const diagnostic of diagnostics) {
    const { message, hint } = diagnostic;
    build.report({ ...diagnostic, message: open.reveal(message), hint: hint && open.reveal(hint) });
  }
  const explained = diagnostics.some(({ severity }) => severity === "error");
  if (result.exitCode !== 0 && !explained) throw toolFailed(tool, result);
  return step.output("app.dill");
}

/** A compiler that ends without an answer may have choked on its state. That is then removed, for a second try. */
function crashedOn(state: string, { stdout }: ToolResult): boolean {
  if (!existsSync(state) || /^\S+ .* \d+$/.test(stdout.trimEnd().split("\n").at(-1) ?? "")) return false;
  rmSync(state);
  return true;
}
