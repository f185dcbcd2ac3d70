import type { Snapshot } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { AotSettings } from "./options.ts";
import type { Expectation } from "./requirements.ts";

/**
 * Refuses code that was compiled for anything but the target, and gives its build id. It is a step, so that an
 * unchanged build does not load the binary readers.
 */
export async function checkSnapshot(
  { file, format }: Pick<Snapshot, "file" | "format">,
  settings: AotSettings,
  build: Build,
): Promise<string | undefined> {
  if (build.options.dryRun) return undefined;
  const { name, os, cpu, container } = build.target;
  const expected: Expectation = {
    target: name,
    os,
    cpu,
    mode: build.mode,
    container: format === "executable" ? undefined : container,
    compressedPointers: settings.compressedPointers ?? false,
    loader: build.target.loader(build.format),
    installName: container === "macho" ? settings.libraryName : undefined,
    ...(build.options.fromSnapshot && {
      obfuscated: settings.obfuscate,
      split: settings.splitDebugInfo !== undefined,
    }),
  };
  return build.step({
    name: "check the snapshot",
    quiet: true,
    inputs: { file, format, expected },
    async run() {
      const { checkAssembly, checkLibrary } = await import("./requirements.ts");
      const source =
        build.options.fromSnapshot ??
        `The output of ${build.target.genSnapshot(build.sdks, build.mode).command}`;
      if (format === "assembly") return checkAssembly(file.path, source, expected);
      const { buildId, warnings } = checkLibrary(file.path, source, expected);
      for (const warning of warnings) build.report({ ...warning, severity: "warning" });
      return buildId;
    },
  });
}
