import { rmSync, writeFileSync } from "node:fs";
import { runReal } from "../stand-in.ts";
import type { AppleOptions } from "./macho.ts";
import type { Replay, ReplayedBlob } from "./snapshot.ts";

/** The words of a 64-bit instructions image that say where it was put. */
const BSS_OFFSET_AT = 0x50;
const UNKNOWN_IN_ASSEMBLY = [0x58, 0x60];

/** The blobs in the shape that gen_snapshot gives them: zero-fill, then text, then data, one word a line. */
export function assemblyOf(
  blobs: ReplayedBlob[],
  { os, cpu }: Replay,
  apple = os === "ios" || os === "macos",
) {
  const size = cpu === "arm" ? 4 : 8;
  const lines: string[] = [];
  const emit = ({ symbol, kind, bytes }: ReplayedBlob, bss: string) => {
    lines.push(`.globl ${symbol}`, ".balign 64, 0", `${symbol}:`);
    const whole = bytes.length - (bytes.length % size);
    for (let at = 0; at < whole; at += size) {
      const placed = kind === "instructions" && size === 8;
      if (placed && at === BSS_OFFSET_AT) lines.push(`.quad (${bss} - ${symbol})`);
      else if (placed && UNKNOWN_IN_ASSEMBLY.includes(at)) lines.push(".quad 0x0000000000000000");
      else if (size === 4) lines.push(`.long 0x${bytes.readUInt32LE(at).toString(16).padStart(8, "0")}`);
      else lines.push(`.quad 0x${bytes.readBigUInt64LE(at).toString(16).padStart(16, "0")}`);
    }
    if (whole < bytes.length) lines.push(`.byte ${[...bytes.subarray(whole)].join(", ")}`);
    if (!apple) lines.push(`.size ${symbol}, .-${symbol}`, `.type ${symbol}, %object`);
  };
  for (let index = 0; index < blobs.length; index += 2) {
    const bss = blobs[index].symbol.replace(/Data$/, "Bss");
    lines.push(".bss", `.balign ${size}, 0`, `${bss}:`, `.space ${4 * size}`, ".text");
    emit(blobs[index + 1], bss);
    lines.push(apple ? ".const" : ".section .rodata");
    emit(blobs[index], bss);
  }
  return `${lines.join("\n")}\n`;
}

/** For the libraries of which Sass has no like. Needs clang and lld. */
export function linkAssembly(
  blobs: ReplayedBlob[],
  replay: Replay,
  format: string,
  output: string,
  apple: AppleOptions,
) {
  const source = `${output}.S`;
  writeFileSync(source, assemblyOf(blobs, replay, format === "macho"));
  const arch = { arm: "armv7a", arm64: "arm64", x64: "x86_64" }[replay.cpu];
  const args =
    format === "macho"
      ? [
          `--target=${arch}-apple-${apple.platform}${apple.minimumOs}`,
          "-mlinker-version=1000",
          "-dynamiclib",
          ...(apple.encryptable ? [] : ["-Wl,-headerpad,0x3000"]),
          ...["-install_name", apple.installName],
          ...apple.rpaths.flatMap((path) => ["-Xlinker", "-rpath", "-Xlinker", path]),
          `-Wl,${apple.encryptable ? "-encryptable" : "-no_encryption"}`,
          // gen_snapshot starts the code on a page of its own.
          ...(apple.encryptable ? [] : ["-Wl,-headerpad,0x3000"]),
        ]
      : [`--target=${arch}-linux-android`, "-shared", "-Wl,--build-id=md5,-z,max-page-size=65536"];
  runReal("clang", [...args, "-nostdlib", "-fuse-ld=lld", "-o", output, source]);
  rmSync(source);
}
