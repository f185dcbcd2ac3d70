import { existsSync, rmSync } from "node:fs";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Build } from "../../core/build.ts";
import { parseCompilerOutput } from "../../dart/compiler/messages.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { type ToolResult, toolFailed } from "../../system/processes/tool.ts";
import { startFromPrevious } from "./starting-point.ts";
import type { OpenView, SourceView } from "./views.ts";

export interface CompileRequest {
  readonly build: Build;
  readonly step: StepContext;
  readonly view: SourceView;
  /** From `compilerArgs`. */
  readonly args: readonly string[];
}

/** A compile that has ended. Unless it has failed, the kernel is the step's `app.dill`. */
export interface Compiled {
  readonly open: OpenView;
  readonly diagnostics: readonly Diagnostic[];
  /** The files that were read or looked for. */
  readonly sources: readonly string[];
  /** What to throw if no diagnostic explains the failure. */
  readonly failure?: Error | undefined;
}

/** The back end that starts a process for each compile. */
export async function compileOnce({ build, step, view, args }: CompileRequest): Promise<Compiled> {
  const tool = build.sdks.dart.frontendServer;
  const open = view.open(step.dir);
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
  return {
    open,
    diagnostics,
    sources: [...sources.flatMap((uri) => open.toPath(uri) ?? []), ...start.unlisted],
    failure: result.exitCode === 0 ? undefined : toolFailed(tool, result),
  };
}

/** A compiler that ends without an answer may have choked on its state. That is then removed, for a second try. */
function crashedOn(state: string, { stdout }: ToolResult): boolean {
  if (!existsSync(state) || /^\S+ .* \d+$/.test(stdout.trimEnd().split("\n").at(-1) ?? "")) return false;
  rmSync(state);
  return true;
}
