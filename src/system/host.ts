export type Os = "linux" | "macos" | "windows" | "ios" | "android" | "web";
export type Cpu = "x64" | "arm64" | "arm" | "riscv64" | "js" | "wasm";

export const hostOs: Os =
  process.platform === "darwin" ? "macos" : process.platform === "win32" ? "windows" : "linux";
/** Node's CPU. Under Rosetta, or on Windows on Arm, a Dart SDK may have another: see `DartSdk.cpu`. */
export const hostCpu = process.arch as Cpu;

/** What the name of a program ends in on this machine. */
export const EXE: string = hostOs === "windows" ? ".exe" : "";
