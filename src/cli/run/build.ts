import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { BuildOptions } from "../../config/schema.ts";
import { runBuild } from "../../core/builder.ts";
import type { BuildResult } from "../../core/result.ts";
import { type Diagnostic, UsageError } from "../../diagnostics/diagnostic.ts";
import { registry } from "../../plugins/registry.ts";
import { isInFlutterProject } from "../../project/project.ts";
import type { OutputFlags } from "../build-flags.ts";
import { printDiagnostic } from "../render/diagnostic.ts";
import { reportedBuild } from "../reported-build.ts";

/** The terminal is the program's, so a build only speaks up if something is wrong or it was asked to. */
export function quietBuild(options: BuildOptions, flags: OutputFlags): Promise<BuildResult> {
  if (flags.verbose || options.explain) return reportedBuild(options, flags);
  return runBuild(
    { ...options, onEvent: (event) => event.type === "diagnostic" && printProblem(event.diagnostic, flags) },
    registry,
  );
}

export function printProblem(diagnostic: Diagnostic, { verbose }: OutputFlags): void {
  if (verbose || diagnostic.severity !== "info") printDiagnostic(diagnostic, verbose);
}

/** Without its package config, a program could not resolve a `package:` URI or spawn an isolate from one. */
export function commandOf({ targets: [target], inputs }: BuildResult): string[] {
  const [program, ...rest] = target?.command ?? [];
  if (program === undefined) {
    throw new UsageError({
      code: "run-not-runnable",
      message: "The build made nothing that this machine can run.",
      hint: 'Remove "until" from the config, and check any plugin that replaces the bundle.',
    });
  }
  const packages = inputs.find((path) => path.endsWith("package_config.json"));
  const isJit = target?.format === "kernel" || target?.format === "jit";
  return [program, ...(packages && isJit ? [`--packages=${pathToFileURL(packages)}`] : []), ...rest];
}

/** Said before anything else, since the formats of `run` would only give a puzzling message there. */
export function refuseFlutter({ entry }: BuildOptions): void {
  if (!isInFlutterProject(resolve(entry ?? "_", ".."))) return;
  throw new UsageError({
    code: "run-needs-flutter",
    message: "This is a Flutter app, which only Flutter's own tool can start.",
    hint: 'It applies the transforms too: flutter run --frontend-server-starter-path="$(dart-build frontend-server --starter-path)"',
  });
}
