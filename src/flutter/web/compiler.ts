import { appendFileSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { BuildOptions } from "../../builds.ts";
import { buildOnce } from "../../core/builder.ts";
import type { BuildEvent } from "../../core/events.ts";
import { definePlugin, type Plugin } from "../../core/plugin.ts";
import type { BuildResult } from "../../core/result.ts";
import { findFlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { FrontendArguments } from "../../plugins/frontend/index.ts";
import { registry } from "../../plugins/registry.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { copyAtomically, writeAtomically } from "../../system/files/atomic.ts";
import { isFile } from "../../system/files/paths.ts";
import { runAttached } from "../../system/processes/run-attached.ts";
import type { Target } from "../../targets/target.ts";
import { guardInputs } from "../frontend-server/caches.ts";
import { addAppVersion, escapePath } from "../frontend-server/frontend.ts";
import { builderOptions } from "../frontend-server/options.ts";
import { DartCompile } from "./dart-compile.ts";
import { dartOf } from "./local-sdk.ts";

/** How the `main.dart` that Flutter generates names the app's own entry point. */
const APP_ENTRY = /^import '(.+)' as entrypoint;$/m;

/**
 * Acts as `dart` would with these arguments, and gives its exit status. The pipeline makes the kernel, and the real
 * compiler does the rest with Flutter's own arguments.
 */
export async function compileForWeb(argv: readonly string[], signal: AbortSignal): Promise<number> {
  const { env } = process;
  const sdk = findFlutterSdk({ explicit: env.FLUTTER_ROOT, projectRoot: process.cwd(), env });
  const dart = (args: readonly string[]): Promise<number> => runAttached([dartOf(sdk), ...args], {});
  if (!/^compile (js|wasm)$/.test(argv.slice(0, 2).join(" "))) return dart(argv);
  const call = new DartCompile(argv.slice(1));
  if (!call.needsKernel) return dart(call.args);

  const onEvent = (event: BuildEvent): void => {
    if (event.type === "diagnostic" && event.diagnostic.severity !== "info") tellLauncher(event.diagnostic);
  };
  const { inputs } = await writeKernel(call, { signal, onEvent, flutterSdk: sdk.root });
  writeInputs(call, inputs);
  return call.format === "js" ? 0 : dart(call.wasmBackEndArgs);
}

function tellLauncher(diagnostic: Diagnostic): void {
  const log = process.env.DART_BUILD_DIAGNOSTICS;
  if (log) appendFileSync(log, `${JSON.stringify({ ...diagnostic, target: undefined })}\n`);
}

function writeKernel(call: DartCompile, given: BuildOptions): Promise<BuildResult> {
  const entry = APP_ENTRY.exec(readFileSync(call.input, "utf8"))?.[1] ?? call.input;
  const shared = builderOptions(frontendArguments(call, call.defines), entry);
  const options: BuildOptions = {
    ...shared,
    ...given,
    project: process.cwd(),
    targets: [`web-${call.format}`],
    format: call.format,
    // Both steps of the compiler must get the same flags, so these count only as far as they have become Flutter's.
    obfuscate: false,
    optimize: "default",
    plugins: [...(shared.plugins ?? []), ["web", { dart2js: [], dart2wasm: [] }], fluttersOptions(call)],
  };
  return buildOnce(options, registry, {
    async takeOver(build, compile) {
      build.callersEntry = call.input;
      await copyAtomically((await compile()).file.path, call.kernel);
    },
  });
}

/** Gives the web targets Flutter's platform libraries and flags. */
function fluttersOptions({ platform, flags }: DartCompile): Plugin {
  const name = "flutter-web";
  const adapt = (target: Target): Target => ({
    ...target,
    kernel: (sdks, mode) => ({ ...target.kernel(sdks, mode), platform, frontendArgs: flags }),
  });
  return definePlugin({
    name,
    apply({ hooks }) {
      hooks.targets.tap(name, (all) => all.map((each) => (each.embedder === "browser" ? adapt(each) : each)));
      hooks.run.tap(name, addAppVersion);
    },
  });
}

/** Tells Flutter when to compile again, in the way that each compiler does. */
function writeInputs(call: DartCompile, read: readonly string[]): void {
  const guards = guardInputs(frontendArguments(call, call.givenDefines), read, undefined);
  const inputs = [...read.filter(isFile), ...guards];
  const depfile = call.value("depfile");
  if (depfile) writeAtomically(depfile, `${escapePath(call.output)}: ${inputs.map(escapePath).join(" ")}\n`);
  else writeAtomically(`${call.output}.deps`, inputs.map((path) => `${pathToFileURL(path)}\n`).join(""));
}

function frontendArguments(call: DartCompile, defines: Readonly<Record<string, string>>): FrontendArguments {
  const words = Object.entries(defines).map(([key, value]) => `-D${key}=${value}`);
  return FrontendArguments.parse([`--packages=${call.value("packages")}`, ...words]);
}
