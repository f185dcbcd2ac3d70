import type { BuildOptions, PluginEntry } from "../../builds.ts";
import { buildOnce } from "../../core/builder.ts";
import { registry } from "../../plugins/registry.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { AppConfig } from "../app-config.ts";
import { CALLERS_STAGES } from "../frontend-server/options.ts";

/** Runs the generators and the other taps of `run`, for a command that compiles without dart-build. Gives the defines. */
export async function prepare(
  { options, prepares }: AppConfig,
  given: Pick<BuildOptions, "project" | "config" | "flutterSdk" | "pub">,
  onDiagnostic: ((diagnostic: Diagnostic) => void) | undefined,
): Promise<Readonly<Record<string, string>>> {
  let { defines } = options;
  if (!prepares) return defines;
  const { mode, entry, flavor, targets, format } = options;
  const plugins = CALLERS_STAGES.map((name): PluginEntry => [name, false]);
  const { diagnostics } = await buildOnce(
    { ...given, cwd: given.project, mode, entry, flavor, targets, format, plugins, until: "kernel" },
    registry,
    {
      takeOver: async (build) => {
        defines = build.defines;
      },
    },
  );
  for (const each of diagnostics) if (each.severity !== "info") onDiagnostic?.(each);
  return defines;
}
