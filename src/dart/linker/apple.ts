import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { type Environment, findOnPath } from "../../system/processes/environment.ts";
import type { RunTool } from "../../system/processes/tool.ts";
import { compile, throughDriver } from "./compile.ts";
import type { Linker, LinkRequest, LinkTarget, SymbolTools } from "./linker.ts";
import { findLlvm } from "./programs.ts";

const LIB_SYSTEM = "/usr/lib/libSystem.B.dylib";

/** The oldest that a supported Flutter builds for. */
const DEFAULT_MIN_OS = { ios: "13.0", macos: "10.15" };

export async function findAppleLinker(target: LinkTarget, run: RunTool, env: Environment): Promise<Linker> {
  const xcrun = findOnPath("xcrun", env);
  if (xcrun) {
    const programs = await findInXcode(xcrun, ["clang", "ld"], run);
    return { name: "Xcode", programs, link: (request, run) => linkWithXcode(xcrun, target, request, run) };
  }
  const [clang, lld] = requireLlvm(["clang", "ld64.lld"], `Linking a library for ${target.os}`, env);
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

/** Finds Xcode's `dsymutil` and `strip`, or else LLVM's. */
export async function findSymbolTools(run: RunTool, env: Environment = process.env): Promise<SymbolTools> {
  const xcrun = findOnPath("xcrun", env);
  const programs = xcrun
    ? await findInXcode(xcrun, ["dsymutil", "strip"], run)
    : requireLlvm(["dsymutil", "llvm-strip"], "Splitting off a library's debug symbols", env);
  const start = async (
    run: RunTool,
    tool: string,
    program: string,
    args: string[],
    cwd?: string,
  ): Promise<void> => {
    await run({ tool, command: xcrun ?? program, args: xcrun ? [tool, ...args] : args, cwd });
  };
  return {
    programs,
    extractSymbols: ({ library, dsym, cwd }, run) =>
      start(run, "dsymutil", programs[0], ["-o", dsym, library], cwd),
    strip: ({ library, output }, run) => start(run, "strip", programs[1], ["-x", library, "-o", output]),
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

function requireLlvm(names: Pair, job: string, env: Environment): Pair {
  const [first, second] = names.map((name) => findLlvm(name, env));
  if (first && second) return [first, second];
  const missing = names.filter((_, index) => ![first, second][index]);
  throw new MissingToolError({
    code: "linker-missing",
    message: `${job} needs Xcode or LLVM, and ${missing.join(" and ")} could not be found.`,
    hint: "On a Mac, install Xcode. Elsewhere, install LLVM (`apt install clang lld llvm`) and put it on PATH.",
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
