import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Platform } from "../../remote/settings.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { type Environment, findOnPath } from "../../system/processes/environment.ts";
import type { RunTool, Tool, ToolCall } from "../../system/processes/tool.ts";
import { compile, type Invocation, throughDriver } from "./compile.ts";
import type { Linker, LinkRequest, LinkTarget, SymbolTools } from "./linker.ts";
import { findLlvm } from "./programs.ts";

const LIB_SYSTEM = "/usr/lib/libSystem.B.dylib";

/** The oldest that a supported Flutter builds for. */
const DEFAULT_MIN_OS = { ios: "13.0", macos: "10.15" };

/** Xcode on a worker. Each action has a folder and file times of its own there, so a library must record neither. */
const WORKER_XCRUN = {
  command: "/usr/bin/env",
  launchArgs: ["ZERO_AR_DATE=1", "/usr/bin/xcrun"],
  onWorker: true,
} satisfies Omit<Tool, "tool">;

export async function findAppleLinker(
  target: LinkTarget,
  run: RunTool,
  env: Environment,
  worker?: Platform,
): Promise<Linker> {
  const xcrun = findOnPath("xcrun", env);
  if (xcrun) {
    const programs = await findInXcode(xcrun, ["clang", "ld"], run);
    return { name: "Xcode", programs, link: (request, run) => linkWithXcode(xcrun, target, request, run) };
  }
  const names = ["clang", "ld64.lld"] as const;
  if (worker && lacksLlvm(names, env)) return workerLinker(target, worker);
  const [clang, lld] = requireLlvm(names, `Linking a library for ${target.os}`, env);
  return {
    name: "clang and lld",
    programs: [clang, lld],
    async link(request, run) {
      const objects = await compile({ command: clang, args: [`--target=${triple(target)}`] }, request, run);
      // lld's UUID is a hash of the output, object paths included, in as many pieces as it has threads.
      const reproducible = ["--threads=1", "-oso_prefix", "."];
      const args = [...reproducible, ...(await linkerArgs(target, request, objects))];
      await run({ tool: "ld", command: lld, args, cwd: request.workDir });
    },
  };
}

function workerLinker(target: LinkTarget, worker: Platform): Linker {
  return {
    name: "Xcode on a worker",
    programs: [],
    worker,
    async link(request, run) {
      const objects = await compile(
        { ...WORKER_XCRUN, args: ["cc", `--target=${triple(target)}`] },
        request,
        run,
      );
      const args = ["ld", "-oso_prefix", ".", ...(await linkerArgs(target, request, objects))];
      await run({ ...WORKER_XCRUN, tool: "ld", args, cwd: request.workDir, outputs: [request.output] });
    },
  };
}

/** Finds Xcode's `dsymutil` and `strip`, or else LLVM's, or else those of the Mac `worker`. */
export async function findSymbolTools(
  run: RunTool,
  env: Environment = process.env,
  worker?: Platform,
): Promise<SymbolTools> {
  const xcrun = findOnPath("xcrun", env);
  if (xcrun) {
    const programs = await findInXcode(xcrun, ["dsymutil", "strip"], run);
    return { programs, ...symbolCommands((tool) => ({ command: xcrun, args: [tool] })) };
  }
  const names = ["dsymutil", "llvm-strip"] as const;
  if (worker && lacksLlvm(names, env))
    return { programs: [], worker, ...symbolCommands((tool) => ({ ...WORKER_XCRUN, args: [tool] })) };
  const [dsymutil, strip] = requireLlvm(names, "Splitting off a library's debug symbols", env);
  return {
    programs: [dsymutil, strip],
    ...symbolCommands((tool) => ({ command: { dsymutil, strip }[tool], args: [] })),
  };
}

function symbolCommands(
  invocationOf: (tool: "dsymutil" | "strip") => Invocation,
): Omit<SymbolTools, "programs"> {
  const call = (tool: "dsymutil" | "strip", args: string[], output: string): ToolCall => {
    const invocation = invocationOf(tool);
    return { ...invocation, tool, args: [...invocation.args, ...args], outputs: [output] };
  };
  return {
    async extractSymbols({ library, dsym, cwd }, run) {
      const dwarf = join(dsym, "Contents/Resources/DWARF", basename(library));
      await run({ ...call("dsymutil", ["-o", dsym, library], dwarf), cwd });
    },
    async strip({ library, output }, run) {
      await run(call("strip", ["-x", library, "-o", output], output));
    },
  };
}

type Pair = readonly [string, string];

async function findInXcode(xcrun: string, names: Pair, run: RunTool): Promise<Pair> {
  return Promise.all([
    askXcrun(xcrun, ["--find", names[0]], run),
    askXcrun(xcrun, ["--find", names[1]], run),
  ]);
}

async function askXcrun(xcrun: string, args: string[], run: RunTool): Promise<string> {
  try {
    return (await run({ tool: "xcrun", command: xcrun, args })).stdout.trim();
  } catch (cause) {
    throw new MissingToolError({
      code: "xcode-missing",
      message: `Xcode's tools are needed, and \`xcrun ${args.join(" ")}\` failed.`,
      hint: "Install Xcode, then run `sudo xcode-select --switch /Applications/Xcode.app` and `sudo xcodebuild -runFirstLaunch`.",
      cause,
    });
  }
}

function lacksLlvm(names: Pair, env: Environment): boolean {
  return names.some((name) => !findLlvm(name, env));
}

function requireLlvm(names: Pair, job: string, env: Environment): Pair {
  const [first, second] = names.map((name) => findLlvm(name, env));
  if (first && second) return [first, second];
  const missing = names.filter((_, index) => ![first, second][index]);
  throw new MissingToolError({
    code: "linker-missing",
    message: `${job} needs Xcode or LLVM, and ${missing.join(" and ")} could not be found.`,
    hint: 'On a Mac, install Xcode. Elsewhere, install LLVM (`apt install clang lld llvm`) and put it on PATH. With a remote executor, you can instead name a Mac under this target in its "platforms".',
  });
}

async function linkWithXcode(
  xcrun: string,
  target: LinkTarget,
  request: LinkRequest,
  run: RunTool,
): Promise<void> {
  const { output, workDir: cwd, name, rpaths = [], exact } = request;
  if (exact) {
    const objects = await compile(
      { command: xcrun, args: ["cc", `--target=${triple(target)}`] },
      request,
      run,
    );
    await run({
      tool: "ld",
      command: xcrun,
      args: ["ld", ...(await linkerArgs(target, request, objects))],
      cwd,
    });
    return;
  }
  // From here on, the arguments are Flutter's, in Flutter's order.
  const common = ["-arch", architecture(target)];
  if (target.os === "ios") {
    const sdk = target.simulator ? "iphonesimulator" : "iphoneos";
    const root = target.sdkRoot ?? (await askXcrun(xcrun, ["--sdk", sdk, "--show-sdk-path"], run));
    common.push(`-m${sdk}-version-min=${minOS(target)}`, "-isysroot", root);
  }
  const objects = await compile({ command: xcrun, args: ["cc", ...common] }, request, run);
  const args = [
    "clang",
    ...common,
    "-dynamiclib",
    ...throughDriver(rpaths.flatMap((path) => ["-rpath", path])),
    "-fapplication-extension",
    ...(name ? ["-install_name", name] : []),
    ...["-o", output, ...objects],
  ];
  await run({ tool: "ld", command: xcrun, args, cwd });
}

/** Arguments that Apple's linker and lld both take, with text stubs in place of an SDK. */
async function linkerArgs(target: LinkTarget, request: LinkRequest, objects: string[]): Promise<string[]> {
  const { output, workDir, name, rpaths = [], exact } = request;
  const stubs: string[] = [];
  for (const [library, functions] of Object.entries(exact?.imports ?? { [LIB_SYSTEM]: [] })) {
    const stub = `stub-${stubs.length}.tbd`;
    await writeFile(join(workDir, stub), textStub(target, library, functions));
    stubs.push(stub);
  }
  const isDevice = target.os === "ios" && !target.simulator;
  return [
    ...["-dylib", "-arch", architecture(target)],
    ...["-platform_version", platform(target), minOS(target), target.sdkVersion ?? minOS(target)],
    ...(name ? ["-install_name", name] : []),
    ...rpaths.flatMap((path) => ["-rpath", path]),
    ...(exact?.linkerArgs ?? ["-application_extension", ...(isDevice ? ["-encryptable"] : [])]),
    ...["-o", output, ...objects, ...stubs],
  ];
}

function textStub(target: LinkTarget, library: string, functions: readonly string[]): string {
  const targets = `[ ${architecture(target)}-${platform(target)} ]`;
  const symbols = [
    ...functions.map((name) => `_${name}`),
    ...(library === LIB_SYSTEM ? ["dyld_stub_binder"] : []),
  ];
  return `--- !tapi-tbd
tbd-version: 4
targets: ${targets}
install-name: '${library}'
exports:
  - targets: ${targets}
    symbols: [ ${symbols.join(", ")} ]
...
`;
}

function architecture({ cpu }: LinkTarget): string {
  return cpu === "x64" ? "x86_64" : cpu;
}

function platform({ os, simulator }: LinkTarget): string {
  return simulator ? `${os}-simulator` : os;
}

function minOS(target: LinkTarget): string {
  return target.minOS ?? DEFAULT_MIN_OS[target.os === "ios" ? "ios" : "macos"];
}

function triple(target: LinkTarget): string {
  return `${architecture(target)}-apple-${target.os}${minOS(target)}${target.simulator ? "-simulator" : ""}`;
}
