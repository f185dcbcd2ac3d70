import { pathToFileURL } from "node:url";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { type ToolCall, type ToolResult, toolFailed } from "../../system/processes/tool.ts";
import type { PackageConfig } from "../project/package-config.ts";
import type { DartSdk } from "../sdk/dart-sdk.ts";
import { frontendArgs } from "./frontend-args.ts";
import { parseCompilerOutput } from "./messages.ts";

/** A Dart program that takes part in a build, such as a build hook or the test runner. */
export interface Script {
  /** The compiler's name for `toolArgs`. Taps for `frontend_server` mean the app, and must not reach a script. */
  readonly tool: string;
  readonly path: string;
  readonly cwd: string;
  /** Where the kernel goes. It holds real paths. */
  readonly output: string;
}

/** Compiles a script for the SDK's own VM. Gives the files that were read, and the first error in them. */
export async function compileScript(
  { tool, path, cwd, output }: Script,
  { sdk, packages }: { readonly sdk: DartSdk; readonly packages: PackageConfig },
  exec: (call: ToolCall) => Promise<ToolResult>,
): Promise<{ sources: string[]; error: Diagnostic | undefined }> {
  const settings = {
    platform: sdk.platform(false),
    compilerTarget: "vm",
    defaultDefines: {},
    fixedDefines: {},
    frontendArgs: [],
    deleteToString: [],
  } as const;
  const config = pathToFileURL(packages.file as string).href;
  const files = ["--packages", config, "--output-dill", output, pathToFileURL(path).href];
  const compiler = { ...sdk.frontendServer, tool };
  const result = await exec({
    ...compiler,
    args: [...frontendArgs(settings, {}), ...files],
    cwd,
    allowFailure: true,
  });

  const base = `${pathToFileURL(cwd)}/`;
  const toPath = (uri: string): string | undefined => packages.toPath(new URL(uri, base).href);
  const { sources, diagnostics } = parseCompilerOutput(result.stdout, (uri) => toPath(uri) ?? uri);
  const error = diagnostics.find(({ severity }) => severity === "error");
  if (!error && result.exitCode !== 0) throw toolFailed(compiler, result);
  return { sources: sources.flatMap((uri) => (uri === config ? [] : (toPath(uri) ?? []))), error };
}
