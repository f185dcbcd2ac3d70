import type { Cpu, KernelSettings, Mode, Os, Sdks, Target } from "./target.ts";

export const hostOs: Os =
  process.platform === "darwin" ? "macos" : process.platform === "win32" ? "windows" : "linux";
export const hostCpu = process.arch as Cpu;

/** The settings of `dart compile`. */
function dartKernel({ dart }: Sdks, mode: Mode): KernelSettings {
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

/** A plain Dart program for the machine that builds it. */
export const dartHost: Target = {
  name: `${hostOs}-${hostCpu}`,
  os: hostOs,
  cpu: hostCpu,
  embedder: "dart",
  formats: { release: ["exe", "aot"], debug: ["kernel"] },
  kernel: dartKernel,
  genSnapshot: ({ dart }) => dart.genSnapshot,
};
