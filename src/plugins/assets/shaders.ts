import { dirname, resolve } from "node:path";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { readText } from "../../system/files/text.ts";
import type { Os } from "../../system/host.ts";
import type { ToolResult } from "../../system/processes/tool.ts";
import { Disk } from "./disk.ts";
import type { AssetFile } from "./package-assets.ts";
import { type AppBuild, sdkFile } from "./sdk-files.ts";

const SKIA = "--sksl";
const METAL = "--runtime-stage-metal";
const PORTABLE = [SKIA, "--runtime-stage-gles", "--runtime-stage-gles3", "--runtime-stage-vulkan"];

/** The renderers that an app can meet on each system. */
const STAGES: Record<Os, readonly string[]> = {
  ios: [METAL],
  macos: [SKIA, METAL],
  android: PORTABLE,
  linux: PORTABLE,
  windows: PORTABLE,
  web: [SKIA],
};

/** Compiles `input`, which is the shader's source or what its transformers made of that. */
export function compileShader(
  app: AppBuild,
  { key, source }: AssetFile,
  input: HashedFile,
): Promise<HashedFile> {
  const { build, sdk } = app;
  const { impellerc, shaderLibrary } = sdk.host;
  const stages = STAGES[build.target.os];
  const searchFolders = [dirname(source), shaderLibrary];
  const disk = new Disk((path) => build.track(path));
  return build.step({
    name: `shader ${key}`,
    supportsDryRun: true,
    inputs: {
      impellerc: sdkFile(app, impellerc),
      "the shader": input,
      // Found anew each time: which file a name means depends on where the shader is.
      "its includes": findIncludes(input.path, searchFolders, disk).map((path) => build.file(path)),
      "the renderers": stages,
    },
    async run(step) {
      const output = step.path("shader");
      const compile = (wanted: readonly string[]): Promise<ToolResult> =>
        step.exec({
          tool: "impellerc",
          command: impellerc,
          args: [
            ...wanted,
            ...["--iplr", `--sl=${output}`, `--spirv=${output}.spirv`],
            ...[`--input=${input.path}`, "--input-type=frag"],
            ...searchFolders.map((folder) => `--include=${folder}`),
          ],
          allowFailure: true,
        });
      const first = await compile(stages);
      if (first.exitCode === 0) return step.output("shader");

      // Skia's language lacks much that Impeller's has, so such a shader is still of use.
      const second = stages.includes(SKIA) ? await compile(stages.filter((stage) => stage !== SKIA)) : first;
      if (second.exitCode !== 0) {
        throw new BuildError({
          code: "shader-failed",
          message: `impellerc could not compile the shader "${key}".\n${second.stderr.trim() || second.stdout.trim()}`,
          hint: "Correct the shader.",
          location: { file: source },
        });
      }
      build.report({
        code: "shader-not-for-skia",
        severity: "warning",
        message: `The shader "${key}" will load with Impeller only, not with Skia.\n${first.stderr.trim()}`,
        hint: "Keep to what SkSL has, if the app also runs with Skia.",
        location: { file: source },
      });
      return step.output("shader");
    },
  });
}

const COMMENT = /\/\*[\s\S]*?(?:\*\/|$)|\/\/.*/g;
const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]/gm;

/**
 * Every file that compiling `shader` could read, in the order met. Conditions are not evaluated, and a name
 * counts in each folder that has it, so this may list too much but not too little.
 */
function findIncludes(shader: string, searchFolders: readonly string[], disk: Disk): string[] {
  const found = new Set([shader]);
  for (const file of found) {
    const folders = file === shader ? searchFolders : [dirname(file), ...searchFolders];
    for (const [, name = ""] of readText(file).replace(COMMENT, " ").matchAll(INCLUDE)) {
      for (const path of folders.map((folder) => resolve(folder, name)))
        if (disk.isFile(path)) found.add(path);
    }
  }
  return [...found].slice(1);
}
