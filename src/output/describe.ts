import type { Output } from "../core/artifacts.ts";
import type { TargetResult } from "../core/result.ts";
import type { Project } from "../dart/project/project.ts";
import { scriptArgument } from "../system/processes/tool.ts";

/** An output as the result and `--json` list it. */
export function describeOutput(
  { target, directory, artifact, bundle }: Output,
  { format, details, project }: Pick<TargetResult, "format" | "details"> & { readonly project: Project },
): TargetResult {
  const main = bundle.artifacts[target];
  const sizes = bundle.entries.map((entry) =>
    "file" in entry && (entry.path === main || entry.path.startsWith(`${main}/`)) ? entry.file.size : 0,
  );
  const { launcher } = bundle;
  const command = launcher && [...launcher, launcher.length > 0 ? scriptArgument(artifact) : artifact];
  return {
    target,
    entry: project.entry,
    format,
    artifact,
    bytes: sizes.reduce((a, b) => a + b, 0),
    directory,
    command,
    details,
  };
}
