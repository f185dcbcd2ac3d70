import type { Build } from "../../../core/build.ts";
import { compileScript } from "../../../dart/compiler/script.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { type PackageHook, titleOf } from "./find.ts";
import { dependOn } from "./sources.ts";

export interface CompiledHook {
  readonly kernel: HashedFile;
  readonly sources: readonly string[];
}

/** All targets share this step, and an edit of the C source does not repeat it. */
export function compileHook(hook: PackageHook, build: Build): Promise<CompiledHook> {
  const { packages } = build;
  const sdk = build.sdks.dart;
  return build.step({
    name: `compile ${hook.kind} hook ${hook.package.name}`,
    quiet: true,
    supportsDryRun: true,
    inputs: {
      frontend_server: [...sdk.frontendServer.files, sdk.platform(false)].map((path) => build.file(path)),
      "the hook": [hook.script, packages.all],
    },
    async run(step) {
      const { sources, error } = await compileScript(
        { tool: "hook_compiler", path: hook.script, cwd: hook.package.root, output: step.path("hook.dill") },
        { sdk, packages },
        (call) => step.exec(call),
      );
      dependOn(sources, step, build);
      if (error) {
        const message = `${titleOf(hook)} does not compile: ${error.message}`;
        throw new BuildError({ ...error, code: "build-hook-failed", message });
      }
      return { kernel: step.output("hook.dill"), sources };
    },
  });
}
