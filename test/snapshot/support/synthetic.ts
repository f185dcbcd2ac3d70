import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findLinker, type LinkTarget } from "../../../src/dart/linker/index.ts";
import { runTool } from "../../../src/system/processes/tool.ts";

export interface Synthetic {
  target: LinkTarget;
  /** What follows each data blob's header. */
  body: Uint8Array;
  /** Assembly to add. */
  extra?: string;
  /** By default, those of the target. */
  features?: string;
  codeSize?: number;
  name?: string;
  rpaths?: string[];
  pageSize?: number;
}

const FRAMES = {
  x64: ["cfi_def_cfa_offset 16", "cfi_offset %rbp, -16", "cfi_def_cfa_register %rbp"],
  arm64: ["cfi_def_cfa x29, 16", "cfi_offset x30, -8", "cfi_offset x29, -16"],
  arm: ["cfi_def_cfa r11, 8", "cfi_offset lr, -4", "fnstart", "save {r11, lr}", "setfp r11, sp, #0"],
};

export function dataBlob(features: string, body: Uint8Array) {
  const header = Buffer.alloc(192);
  header.writeUInt32LE(0xdcdcf5f5);
  header.writeUInt32LE(header.length - 4, 4);
  header.writeUInt32LE(3, 12);
  header.write(`${"0123456789abcdef".repeat(2)}${features}`, 20);
  const image = Buffer.concat([Buffer.alloc(64), body]);
  image.writeUInt32LE(image.length);
  return Buffer.concat([header, image]);
}

/**
 * Links a library shaped as gen_snapshot's four-symbol assembly is, for targets and sizes that no real
 * snapshot here has. Its code cannot be run.
 */
export async function linkSynthetic(output: string, snapshot: Synthetic) {
  const { target, body, extra = "", codeSize = 4096, name, rpaths, pageSize } = snapshot;
  const features = snapshot.features ?? `product ${target.cpu} ${target.os} no-compressed-pointers`;
  const workDir = `${output}.work`;
  mkdirSync(workDir, { recursive: true });
  const apple = target.os === "ios" || target.os === "macos";
  const frame = FRAMES[target.cpu].map((rule) => `.${rule}`).join("\n");
  const word = target.cpu === "arm" ? ".long" : ".quad";
  const isolate = (isolate: string, data: Uint8Array) => {
    writeFileSync(join(workDir, `${isolate}.bin`), dataBlob(features, data));
    const symbol = `_kDart${isolate}Snapshot`;
    return `
      .bss
      .balign 8
      ${symbol}Bss: .space 8
      .text
      .globl ${symbol}Instructions
      .balign 64
      ${symbol}Instructions:
      ${word} ${128 + codeSize}, 64
      .balign 64, 0
      ${word} 0, ${codeSize}, ${symbol}Bss - ${symbol}Instructions
      .balign 64, 0
      function_in_${isolate}:
      .cfi_startproc
      ${frame}
      .space ${codeSize}, 0x90
      ${target.cpu === "arm" ? ".fnend" : ""}
      .cfi_endproc
      ${apple ? ".const" : ".section .rodata"}
      .globl ${symbol}Data
      .balign 64
      ${symbol}Data: .incbin "${isolate}.bin"
    `;
  };
  const source = join(workDir, "snapshot_assembly.s");
  writeFileSync(source, `${isolate("Vm", body.subarray(0, 1000))}${isolate("Isolate", body)}${extra}\n`);
  const linker = await findLinker(target, runTool);
  await linker.link({ sources: [source], output, workDir, name, rpaths, pageSize }, runTool);
  return output;
}
