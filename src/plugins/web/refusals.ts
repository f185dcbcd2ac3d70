import type { Build } from "../../core/build.ts";
import { MissingToolError, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { webCompilerProblem } from "../../targets/tools.ts";

/** Refuses, before anything is compiled, what a web target cannot do. */
export async function checkBuild(build: Build): Promise<void> {
  const { target, project, options, sdks, defines } = build;
  if (project.flutter && options.until !== "kernel") {
    throw new UsageError({
      code: "web-needs-flutter",
      message: `This is a Flutter app, and ${target.name} builds neither its page nor its assets.`,
      hint: 'Use "dart-build flutter build web".',
    });
  }
  if (!options.dryRun) {
    const problem = webCompilerProblem(target, sdks, await build.dartVersion());
    if (problem) throw new MissingToolError(problem);
  }
  const [key] = Object.entries(defines).find((define) => /[\n\r\u2028\u2029]/.test(define.join(""))) ?? [];
  if (key !== undefined && build.format === "js") {
    throw new UsageError({
      code: "web-define-line-break",
      message: `dart2js cannot take the define "${key}", because it has a line break.`,
      hint: "Encode the value, as with Base64, or write it into a Dart file.",
    });
  }
}
