import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Cpu } from "../../snapshot/index.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { type Environment, findOnPath } from "../../system/processes/environment.ts";
import type { RunTool } from "../../system/processes/tool.ts";
import { compile, type Invocation, sideBySide, throughDriver } from "./compile.ts";
import type { Linker, LinkRequest, LinkTarget } from "./linker.ts";
import { findInNdk, findLlvm } from "./programs.ts";

const ARCHITECTURES: Record<Cpu, string> = {
  arm: "armv7a",
  arm64: "aarch64",
  ia32: "i686",
  x64: "x86_64",
  riscv32: "riscv32",
  riscv64: "riscv64",
};

interface ElfTools {
  readonly compiler: Invocation;
  readonly linker: string;
  readonly linkerArgs: (args: readonly string[]) => readonly string[];
}

export function findElfLinker(target: LinkTarget, env: Environment): Linker {
  const ndk = (): Linker | undefined => llvm("the Android NDK", findInNdk, target, env);
  const linker =
    (target.os === "android" ? ndk() : undefined) ??
    llvm("clang and lld", findLlvm, target, env) ??
    systemCc(target, env) ??
    ndk();
  if (linker) return linker;
  throw new MissingToolError({
    code: "linker-missing",
    message: `Linking a library for ${target.os}-${target.cpu} needs clang and ld.lld, and they were not found.`,
    hint:
      "Install them (`apt install clang lld`, `brew install llvm lld`) and put them on PATH, " +
      "or set ANDROID_NDK_HOME to an Android NDK.",
  });
}

function llvm(name: string, find: typeof findLlvm, target: LinkTarget, env: Environment): Linker | undefined {
  const [clang, lld] = [find("clang", env), find("ld.lld", env)];
  if (!clang || !lld) return undefined;
  const compiler = { command: clang, args: [`--target=${triple(target)}`, "-fPIC"] };
  const tools: ElfTools = { compiler, linker: lld, linkerArgs: (args) => args };
  return { name, programs: [clang, lld], link: (request, run) => link(tools, request, run) };
}

function systemCc({ os, cpu }: LinkTarget, env: Environment): Linker | undefined {
  const [cc, ld] = [findOnPath("cc", env), findOnPath("ld", env)];
  if (!cc || !ld || os !== "linux" || process.platform !== "linux" || cpu !== process.arch) return undefined;
  const tools: ElfTools = {
    compiler: { command: cc, args: ["-fPIC"] },
    linker: cc,
    // Ubuntu's gcc drops a library that it thinks is unused.
    linkerArgs: (args) => ["-shared", "-nostdlib", ...throughDriver(["--no-as-needed", ...args])],
  };
  return { name: "the system's cc", programs: [cc, ld], link: (request, run) => link(tools, request, run) };
}

function triple({ os, cpu }: LinkTarget): string {
  const android = cpu === "arm" ? "androideabi" : "android";
  const linux = cpu === "arm" ? "gnueabihf" : "gnu";
  return `${ARCHITECTURES[cpu]}-linux-${os === "android" ? android : linux}`;
}

async function link(tools: ElfTools, request: LinkRequest, run: RunTool): Promise<void> {
  const { output, workDir, name, rpaths = [], pageSize, exact } = request;
  const inputs = await sideBySide([compile(tools.compiler, request, run), makeStubs(tools, request, run)]);
  const args = [
    ...(exact?.linkerArgs ?? ["--build-id", "--eh-frame-hdr"]),
    ...(pageSize ? ["-z", `max-page-size=${pageSize}`] : []),
    ...(name ? [`-soname=${name}`] : []),
    ...rpaths.map((path) => `-rpath=${path}`),
    ...inputs.flat(),
  ];
  await linkShared(tools, args, output, workDir, run);
}

/** Libraries with the system's names and symbols and no code, so that linking needs no sysroot. */
async function makeStubs(tools: ElfTools, request: LinkRequest, run: RunTool): Promise<string[]> {
  const { workDir, exact } = request;
  if (!exact) return [];
  // ELF does not record which library a symbol comes from, so one object serves them all.
  const symbols = Object.values(exact.imports).flat();
  await writeFile(
    join(workDir, "stubs.s"),
    symbols.map((symbol) => `.globl ${symbol}\n.type ${symbol}, %function\n${symbol}: .long 0\n`).join(""),
  );
  const objects = await compile(tools.compiler, { ...request, sources: ["stubs.s"] }, run);
  const names = Object.keys(exact.imports);
  await sideBySide(
    names.map((name) => linkShared(tools, [`-soname=${name}`, ...objects], name, workDir, run)),
  );
  return names;
}

async function linkShared(
  tools: ElfTools,
  args: readonly string[],
  output: string,
  cwd: string,
  run: RunTool,
): Promise<void> {
  // gen_snapshot's assembly does not say that it needs no executable stack, and glibc 2.41 refuses one.
  const all = tools.linkerArgs(["-shared", "-z", "noexecstack", ...args]);
  await run({ tool: "ld", command: tools.linker, args: [...all, "-o", output], cwd });
}
