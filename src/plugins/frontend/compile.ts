import { type Build, type HashedFile, type Kernel, type StepContext, toolFailed } from "../../api.ts";
import { effectiveDefines, frontendArgs, parseCompilerOutput } from "../../compat.ts";
import { type SourceView, viewFor } from "./views.ts";

const STATE = "previous.dill";

/** The back end that starts a process for each compile. */
export async function compileSources(build: Build): Promise<Kernel> {
  const settings = build.target.kernel(build.sdks, build.mode);
  const platform = build.file(settings.platform);
  const view = viewFor(build);
  const entry = build.sourceUri(build.project.entry);
  const file = await build.step({
    name: "frontend",
    supportsDryRun: true,
    inputs: {
      frontend_server: build.sdks.dart.frontendServer.files.map((path) => build.file(path)),
      "the platform libraries": platform,
      "the package config": view.key,
      "the entry point": [entry, ...build.sources],
      "the compiler's settings": [settings.compilerTarget, settings.frontendArgs],
      defines: effectiveDefines(settings, build.defines),
    },
    async run(step) {
      // The previous output is the incremental state. Transforms work on copies, so it is never a transformed one.
      const previous = await step.previous<HashedFile>();
      if (previous) step.stage(previous, STATE);
      return compile(build, step, view, compilerArgs(build));
    },
  });
  return { file, platform, state: "unlinked" };
}

/** What both back ends give the compiler, but for its files. The entry point is last. */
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
  const result = await step.exec({
    ...tool,
    args: [
      ...open.args,
      ...["--initialize-from-dill", step.path(STATE)],
      ...["--output-dill", step.path("app.dill")],
      ...args.map(open.adapt),
    ],
    cwd: build.project.root,
    allowFailure: true,
  });
  const { diagnostics, sources } = parseCompilerOutput(result.stdout, (uri) => open.toPath(uri) ?? uri);
  const wider = open.retry(diagnostics.map(({ message }) => message).join("\n"));
  if (wider) return compile(build, step, wider, args);

  step.discovered(sources.flatMap((uri) => open.toPath(uri) ?? []));
  for (const diagnostic of diagnostics) {
    const { message, hint } = diagnostic;
    build.report({ ...diagnostic, message: open.reveal(message), hint: hint && open.reveal(hint) });
  }
  const explained = diagnostics.some(({ severity }) => severity === "error");
  if (result.exitCode !== 0 && !explained) throw toolFailed(tool, result);
  return step.output("app.dill");
}
