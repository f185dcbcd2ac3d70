/** The command lines of the compilers. Their files are named from the step's folder, where they run. */
import { dirname, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../core/build.ts";
import { defineArgs, effectiveDefines } from "../../dart/compiler/frontend-args.ts";
import type { SdkTool } from "../../dart/sdk/dart-sdk.ts";
import type { HashedFile } from "../../system/digest.ts";
import { EXE } from "../../system/host.ts";
import type { ToolCall } from "../../system/processes/tool.ts";
import type { WebCompiler } from "../../targets/web.ts";
import type { WebOptions } from "./options.ts";
import { ENTRY_ARGS } from "./sources.ts";

/** What every step of one build gives its compiler. */
export interface Compilation {
  readonly compiler: WebCompiler;
  readonly platform: HashedFile;
  readonly flags: readonly string[];
  readonly defines: Readonly<Record<string, string>>;
}

export type Command = ToolCall & SdkTool;

/** The file that a front end writes, and a back end reads. */
export const KERNEL = "app.dill";

/** With this after the output's name, a whole compiler lists the files that it read. */
export const DEPS = ".deps";

/**
 * Most of a Wasm build is wasm-opt, which makes and frees small objects all over a large heap. With more of them kept
 * for each thread, and with huge pages, it needs about a sixth less time for the same output. Only glibc reads this.
 */
const MALLOC_TUNING = {
  GLIBC_TUNABLES: "glibc.malloc.tcache_count=65535:glibc.malloc.hugetlb=1:glibc.malloc.top_pad=67108864",
};

const isLevel = (flag: string): boolean => /^(-O|--optimization-level=)\d$/.test(flag);

export function compilationOf(settings: WebOptions, build: Build): Compilation {
  const { target, sdks, mode, options } = build;
  const kernel = target.kernel(sdks, mode);
  const compiler = kernel.compilerTarget as WebCompiler;
  // One config serves every mode, so a debug build passes over these two.
  const isQuick = mode !== "debug" && options.optimize === "quick";
  const obfuscates = mode !== "debug" && options.obfuscate;
  const all = [
    ...kernel.frontendArgs.filter((flag) => !obfuscates || !/^--no-(minify|strip-wasm)$/.test(flag)),
    ...(isQuick ? ["-O1"] : []),
    ...(obfuscates ? ["--minify"] : []),
    ...(settings[compiler] ?? []),
  ];
  const level = all.findLastIndex(isLevel);
  return {
    compiler,
    platform: build.file(kernel.platform),
    flags: all.filter((flag, index) => !isLevel(flag) || index === level),
    defines: effectiveDefines(kernel, build.defines),
  };
}

/** The part of a step's key that is the same for all of them. */
export function inputsOf(compilation: Compilation, tool: SdkTool, build: Build): Record<string, unknown> {
  return {
    [tool.tool]: tool.files.map((path) => build.file(path)),
    "the platform libraries": compilation.platform,
    "the compiler's settings": [compilation.compiler, compilation.flags],
    defines: compilation.defines,
  };
}

function stockCommand({ compiler, platform, flags, defines }: Compilation, { sdks }: Build): Command {
  const args = [
    compiler === "dart2js"
      ? `--platform-binaries=${dirname(platform.path)}${sep}`
      : `--platform=${platform.path}`,
    ...flags,
    ...Object.entries(defines).flatMap(([key, value]) => defineArgs(key, value)),
  ];
  return { ...sdks.dart[compiler], args };
}

/** The compiler's own first step, from the sources to kernel. */
export function frontEndCommand(compilation: Compilation, entry: string, build: Build): Command {
  const { args, ...tool } = stockCommand(compilation, build);
  const files =
    compilation.compiler === "dart2js"
      ? ["--cfe-only", `--out=${KERNEL}`, entry]
      : ["--phases=cfe", entry, KERNEL];
  return { ...tool, args: [...args, ...ENTRY_ARGS.roots, `--packages=${ENTRY_ARGS.packages}`, ...files] };
}

/** All of a compiler, from the sources to `output` and the files beside it. */
export function wholeCommand(compilation: Compilation, entry: string, output: string, build: Build): Command {
  const command = stockCommand(compilation, build);
  const args = [...command.args, ...ENTRY_ARGS.roots, `--packages=${ENTRY_ARGS.packages}`];
  if (compilation.compiler === "dart2js") return { ...command, args: [...args, `--out=${output}`, entry] };
  const withDepfile = { ...command, args: [...args, `--depfile=${output}${DEPS}`] };
  return wasmCommand(withDepfile, "cfe,tfa,codegen", [entry, output], compilation, build);
}

/** The compiler's other steps, from kernel to `output` and the files beside it. */
export function backEndCommand(compilation: Compilation, output: string, build: Build): Command {
  const command = stockCommand(compilation, build);
  return compilation.compiler === "dart2js"
    ? { ...command, args: [...command.args, `--out=${output}`, KERNEL] }
    : wasmCommand(command, "tfa,codegen", [KERNEL, output], compilation, build);
}

/** Runs these phases of dart2wasm, and then wasm-opt if the level asks for it. */
function wasmCommand(
  { args, files, ...tool }: Command,
  phases: string,
  inputAndOutput: readonly [string, string],
  compilation: Compilation,
  { sdks }: Build,
): Command {
  const optimizer = join(sdks.dart.root, "bin", "utils", `wasm-opt${EXE}`);
  const all = levelOf(compilation) > 0 ? `${phases},opt` : phases;
  return {
    ...tool,
    files: [...files, optimizer],
    env: MALLOC_TUNING,
    args: [...args, `--phases=${all}`, `--wasm-opt=${optimizer}`, ...inputAndOutput],
  };
}

/**
 * The same front end, without the pass in which both compilers delete branches. For dart2wasm, it leaves that pass out
 * only if it has no `defines`, and the constants that need one then stay unevaluated.
 */
export function kernelWorkerCommand(
  { compiler, platform, flags }: Compilation,
  defines: Readonly<Record<string, string>> | undefined,
  entry: string,
  { sdks }: Build,
): Command {
  const args = [
    `--target=${compiler}`,
    "--no-summary-only",
    `--dart-sdk-summary=${pathToFileURL(platform.path)}`,
    ...flags.filter((flag) => flag.startsWith("--enable-experiment=")),
    ...(defines
      ? Object.entries(defines).flatMap(([key, value]) => defineArgs(key, value))
      : ["--null-environment"]),
    ...ENTRY_ARGS.roots,
    `--packages-file=${ENTRY_ARGS.packages}`,
    `--source=${entry}`,
    `--output=${KERNEL}`,
  ];
  return { ...sdks.dart.kernelWorker, args };
}

/** The user's defines, with those in which dart2js tells a program about its flags. */
export function dart2jsDefines(compilation: Compilation): Record<string, string> {
  const has = (flag: string): boolean => compilation.flags.includes(flag);
  const level = levelOf(compilation);
  const facts = {
    "dart.tool.dart2js": true,
    "dart.tool.dart2js.minify": !has("--no-minify") && (level >= 2 || has("--minify") || has("-m")),
    "dart.tool.dart2js.disable_rti_optimization": level === 0 || has("--disable-rti-optimization"),
    "dart.tool.dart2js.types:trust": level >= 3 || has("--omit-implicit-checks"),
    "dart.tool.dart2js.primitives:trust": level >= 4 || has("--trust-primitives"),
    "dart.web.assertions_enabled": has("--enable-asserts"),
  };
  const texts = Object.entries(facts).map(([key, value]) => [key, String(value)]);
  return { ...compilation.defines, ...Object.fromEntries(texts) };
}

function levelOf({ flags }: Compilation): number {
  return Number(flags.find(isLevel)?.at(-1) ?? 1);
}
