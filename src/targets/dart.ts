import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { type DartSdk, parseDartVersion } from "../dart/sdk/dart-sdk.ts";
import { isFile } from "../system/files/paths.ts";
import { readText } from "../system/files/text.ts";
import { type Cpu, EXE, hostOs } from "../system/host.ts";
import { genSnapshotAt, type KernelSettings, type Mode, type Sdks, type Target } from "./target.ts";

/** The settings of `dart compile`. */
export function dartKernel({ dart }: Sdks, mode: Mode): KernelSettings {
  const product = mode === "release";
  return {
    platform: dart.platform(product),
    compilerTarget: "vm",
    defaultDefines: product
      ? { "dart.vm.asan": "false", "dart.vm.msan": "false", "dart.vm.tsan": "false" }
      : {},
    fixedDefines: product ? { "dart.vm.product": "true" } : {},
    frontendArgs: product ? ["--no-support-mirrors"] : ["--enable-asserts"],
    deleteToString: [],
  };
}

/** The name of the target that runs on this machine, with a Dart SDK for this CPU. */
export function hostTarget(cpu: Cpu): string {
  return `${hostOs}-${cpu}`;
}

/** A plain Dart program for the machine that builds it. */
function dartHost(cpu: Cpu): Target {
  return {
    name: hostTarget(cpu),
    os: hostOs,
    cpu,
    simulator: false,
    embedder: "dart",
    runsHere: true,
    formats: { release: ["exe", "aot", "kernel", "jit", "bytecode"], debug: ["kernel", "jit", "bytecode"] },
    container: "elf",
    kernel: dartKernel,
    genSnapshot: ({ dart }) => dart.genSnapshot,
    snapshot: () => ({ cpuFlags: [], strip: false }),
    // dartaotruntime only asks the system to load a library that is in the system's own format.
    loader: (format) => (format === "aot" && hostOs === "linux" ? "system" : "dart"),
    runtime: ({ dart }) => dart.runtime,
  };
}

/** A plain Dart program for a Linux machine that is not this one, built with the tools that `dart compile` downloads. */
function dartCross(cpu: Cpu): Target {
  return {
    ...dartHost(cpu),
    name: `linux-${cpu}`,
    os: "linux",
    cpu,
    runsHere: false,
    formats: { release: ["exe", "aot"], debug: ["kernel"] },
    genSnapshot: ({ dart }) =>
      genSnapshotAt(join(crossToolsDir(dart), `gen_snapshot_${hostOs}_${dart.cpu}_linux_${cpu}${EXE}`)),
    loader: (format) => (format === "aot" ? "system" : "dart"),
    runtime: ({ dart }) => join(crossToolsDir(dart), `dartaotruntime_linux_${cpu}`),
  };
}

export function dartTargets(sdkCpu: Cpu): Target[] {
  const host = dartHost(sdkCpu);
  const cross = (["x64", "arm64", "arm", "riscv64"] as const).map(dartCross);
  return [host, ...cross.filter(({ name }) => name !== host.name)];
}

const versions = new Map<string, string>();

function crossToolsDir({ root, dart }: DartSdk): string {
  if (!versions.has(root)) {
    // conda-forge's SDK has no version file.
    const file = join(root, "version");
    const text = isFile(file) ? readText(file) : spawnSync(dart.command, ["--version"]).output?.join("");
    versions.set(root, parseDartVersion(text ?? ""));
  }
  const home = (hostOs === "windows" && process.env.APPDATA) || homedir();
  return join(home, ".dart", "dartdev", "sdk_cache", versions.get(root) as string);
}
