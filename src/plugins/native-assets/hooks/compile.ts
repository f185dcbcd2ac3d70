import { pathToFileURL } from "node:url";
import type { Build } from "../../../core/build.ts";
import { frontendArgs } from "../../../dart/compiler/frontend-args.ts";
import { parseCompilerOutput } from "../../../dart/compiler/messages.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { toolFailed } from "../../../system/processes/tool.ts";
import { type PackageHook, titleOf } from "./find.ts";
import { dependOn } from "./sources.ts";

export interface CompiledHook {
  readonly kernel: HashedFile;
  readonly sources: readonly string[];
}

/** All targets share this step, and an edit of the C source does not repeat it. The kernel holds real paths. */
export function compileHook(hook: PackageHook, build: Build): Promise<CompiledHook> {
  const { packages, sdks } = build;
  // Under a name of its own, since `toolArgs` taps for the front end mean the app.
  const tool = { ...sdks.dart.frontendServer, tool: "hook_compiler" };
  const platform = sdks.dart.platform(false);
  const settings = {
    platform,
    compilerTarget: "vm",
    defaultDefines: {},
    fixedDefines: {},
    frontendArgs: [],
    deleteToString: [],
  } as const;
  return build.step({
    name: `compile ${hook.kind} hook ${hook.package.name}`,
    quiet: true,
    supportsDryRun: true,
    inputs: {
      frontend_server: [...tool.files, platform].map((path) => build.file(path)),
      "the hook": [hook.script, packages.all],
    },
    async run(step) {
      const config = pathToFileURL(packages.file as string).href;
      const files = ["--packages", config, "--output-dill", step.path("hook.dill")];
      const args = [...frontendArgs(settings, {}), ...files, pathToFileURL(hook.script).href];
      const result = await step.exec({ ...tool, args, cwd: hook.package.root, allowFailure: true });

      const base = `${pathToFileURL(hook.package.root)}/`;
      const toPath = (uri: string): string | undefined => packages.toPath(new URL(uri, base).href);
      const output = parseCompilerOutput(result.stdout, (uri) => toPath(uri) ?? uri);
      const sources = output.sources.flatMap((uri) => (uri === config ? [] : (toPath(uri) ?? [])));
      dependOn(sources, step, build);
      const error = output.diagnostics.find(({ severity }) => severity === "error");
      if (error) {
        const message = `${titleOf(hook)} does not compile: ${error.message}`;
        throw new BuildError({ ...error, code: "build-hook-failed", message });
      }
      if (result.exitCode !== 0) throw toolFailed(tool, result);
      return { kernel: step.output("hook.dill"), sources };
    },
  });
}
