import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { parseCompilerOutput } from "../../dart/compiler/messages.ts";
import { compilerArgs } from "./compile.ts";
import { renderReply } from "./protocol/replies.ts";
import { compileResident } from "./resident.ts";
import { realView } from "./views.ts";

/** Compiles for a program that will be reloaded. */
export async function compileHot(build: Build): Promise<Kernel | undefined> {
  const view = realView(build);
  const { reply, kernel } = await compileResident(build, {
    args: [...view.args, ...compilerArgs(build)],
    platform: build.file(build.target.kernel(build.sdks, build.mode).platform),
    cwd: build.project.root,
  });
  const { diagnostics } = parseCompilerOutput(renderReply(reply), (uri) => view.toPath(uri) ?? uri);
  for (const diagnostic of diagnostics) build.report(diagnostic);
  if (!kernel && !diagnostics.some(({ severity }) => severity === "error"))
    build.report({
      code: "compile-error",
      severity: "error",
      message: reply.messages.join("\n") || "The compiler failed.",
    });
  return kernel;
}
