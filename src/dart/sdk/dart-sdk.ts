import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import compare from "semver/functions/compare.js";
import valid from "semver/functions/valid.js";
import which from "which";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { machineOf } from "../../system/executable.ts";
import { isFile } from "../../system/files/paths.ts";
import { type Cpu, EXE, hostCpu } from "../../system/host.ts";
import { variable } from "../../system/processes/environment.ts";
import type { Tool } from "../../system/processes/tool.ts";
import { userCacheDir } from "../../system/user-cache.ts";

/** A tool of the Dart SDK, with the files that make it what it is, for cache keys. */
export interface SdkTool extends Tool {
  readonly files: readonly string[];
}

/** A Dart SDK and its tools, each of which can be spread into a call of `step.exec`. */
export interface DartSdk {
  /** The folder that holds `bin` and `lib`. */
  readonly root: string;
  /** The CPU that its programs run on and compile for. */
  readonly cpu: Cpu;
  /** The `dart` command. */
  readonly dart: SdkTool;
  /** The path of `dartaotruntime`. */
  readonly runtime: string;
  /** The compiler from source to kernel. */
  readonly frontendServer: SdkTool;
  /** The tool that runs type flow analysis. */
  readonly genKernel: SdkTool;
  /** The compiler from kernel to machine code for this machine. */
  readonly genSnapshot: SdkTool;
  /** The compiler to JavaScript. */
  readonly dart2js: SdkTool;
  /** The compiler to WebAssembly. */
  readonly dart2wasm: SdkTool;
  /** The front end that Bazel and build_runner use. */
  readonly kernelWorker: SdkTool;
  /** The platform libraries' kernel file, in its product or its development build. */
  platform(product: boolean): string;
}

export function installedSdksDir(): string {
  return join(userCacheDir(), "sdks");
}

/**
 * The compilers keep nearly all that they allocate and then exit, so collecting early is wasted work.
 * These flags do not change their output.
 */
const SHORT_LIVED_HEAP = [
  "--new_gen_semi_initial_size=32",
  "--new_gen_semi_max_size=32",
  "--old_gen_growth_time_ratio=0",
  "--old_gen_growth_space_ratio=90",
  "--old_gen_growth_rate=4000",
];

export function dartSdkAt(root: string): DartSdk {
  const runtime = join(root, "bin", `dartaotruntime${EXE}`);
  const native = (tool: string, command: string): SdkTool => ({ tool, command, files: [command] });
  const compiler = (tool: string, name = `${tool}_aot.dart.snapshot`): SdkTool => {
    const snapshot = join(root, "bin", "snapshots", name);
    return {
      tool,
      command: runtime,
      launchArgs: SHORT_LIVED_HEAP,
      script: snapshot,
      files: [runtime, snapshot],
    };
  };
  const dart = join(root, "bin", `dart${EXE}`);
  let cpu: Cpu | undefined;
  return {
    root,
    get cpu() {
      cpu ??= machineOf(runtime)?.cpu ?? hostCpu;
      return cpu;
    },
    runtime,
    dart: {
      ...native("dart", dart),
      launchArgs: ["--suppress-analytics"],
      spawnsChildren: true,
    },
    frontendServer: compiler("frontend_server"),
    genKernel: compiler("gen_kernel"),
    genSnapshot: {
      ...native("gen_snapshot", join(root, "bin", "utils", `gen_snapshot${EXE}`)),
      launchArgs: SHORT_LIVED_HEAP,
    },
    // Its snapshot asks to be started through `dart compile js`, which passes no VM flags on.
    dart2js: {
      tool: "dart2js",
      command: dart,
      launchArgs: ["--suppress-analytics", "compile", "js"],
      spawnsChildren: true,
      files: [dart, ...compiler("dart2js").files],
    },
    dart2wasm: { ...compiler("dart2wasm", "dart2wasm_product.snapshot"), spawnsChildren: true },
    kernelWorker: compiler("kernel_worker"),
    platform(product) {
      const names = product
        ? ["vm_platform_product", "vm_platform_strong_product"]
        : ["vm_platform", "vm_platform_strong"];
      const paths = names.map((name) => join(root, "lib", "_internal", `${name}.dill`));
      return paths.find(isFile) ?? (paths[0] as string);
    },
  };
}

export interface FoundDartSdk {
  readonly sdk: DartSdk;
  readonly source: "setting" | "PATH" | "sdk install";
}

/** `explicit` is the folder from the flag, the environment or the config. A wrong one is never passed over. */
export function findDartSdk(explicit: string | undefined, env: NodeJS.ProcessEnv): FoundDartSdk {
  if (explicit !== undefined) {
    const root = sdkRootNear(explicit);
    if (root) return { sdk: dartSdkAt(root), source: "setting" };
    throw new MissingToolError({
      code: "dart-sdk-invalid",
      message: `${explicit} is not a Dart SDK of version 3.3 or later.`,
      hint: 'Point --dart-sdk, DART_SDK or "dartSdk" at the folder that holds bin/dartaotruntime.',
    });
  }
  const path = variable(env, "PATH");
  const programs = path ? (which.sync("dart", { path, all: true, nothrow: true }) ?? []) : [];
  const onPath = programs.map(sdkRootNear).find((root) => root !== undefined);
  if (onPath) return { sdk: dartSdkAt(onPath), source: "PATH" };
  const installed = installedSdks().at(-1);
  if (installed) return { sdk: dartSdkAt(installed), source: "sdk install" };
  throw new MissingToolError({
    code: "dart-sdk-not-found",
    message: "No Dart SDK was found.",
    hint: 'Run "dart-build sdk install", put dart on PATH, or pass --dart-sdk <folder>.',
  });
}

export function isDartSdk(root: string): boolean {
  return dartSdkAt(root).frontendServer.files.every(isFile);
}

/** Takes an SDK, a Flutter SDK, or the `dart` program or wrapper of either, through any symlinks. */
function sdkRootNear(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const real = realpathSync(path);
  const root = isFile(real) ? dirname(dirname(real)) : real;
  return [root, join(root, "bin", "cache", "dart-sdk"), join(root, "libexec")].find(isDartSdk);
}

/** Oldest first. */
function installedSdks(): string[] {
  const dir = installedSdksDir();
  return (existsSync(dir) ? readdirSync(dir) : [])
    .filter((name) => valid(name) && isDartSdk(join(dir, name)))
    .sort(compare)
    .map((name) => join(dir, name));
}

/** The version in the output of `dart --version`. */
export function parseDartVersion(output: string): string {
  return /\d+\.\d+\.\d+\S*/.exec(output)?.[0] ?? "unknown";
}
