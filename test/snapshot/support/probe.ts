import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { tempDir } from "../../support/files.ts";
import { commandOn, libcOf, MACHINES, type Machine, zlibFolder } from "./machines.ts";

const dir = tempDir();

export interface Probe {
  cpu: Machine;
  library: string;
  /** Of the original: which bytes to print. */
  blob: { symbol: string; bytes: Uint8Array };
  fault?: "memory" | "all" | "ignored";
  objdump?: string;
}

/** Runs a library's initializer on a real or emulated CPU, and returns its data after the VM's madvise. */
export async function probe({ cpu, library, blob, fault, objdump = "llvm-objdump" }: Probe) {
  const home = await buildProbe(cpu);
  const bytes = readFileSync(library);
  const load =
    bytes[0] === 0x7f ? elf(bytes, blob.symbol) : await machO(library, bytes, blob.symbol, objdump);
  const [command, ...args] = await commandOn(cpu, join(home, "probe"), home);
  // An abort must not leave a core file.
  const result = await execa("prlimit", ["--core=0", command, ...args], {
    cwd: dir,
    env: { ...load, SIZE: `${blob.bytes.length}`, FAULT: fault, TMPDIR: dir },
    encoding: "buffer",
    stripFinalNewline: false,
    reject: false,
  });
  const data = Buffer.from(result.stdout);
  return {
    data,
    intact: data.equals(blob.bytes),
    signal: result.signal,
    stderr: Buffer.from(result.stderr).toString(),
  };
}

async function buildProbe(cpu: Machine) {
  const home = join(dir, cpu);
  if (existsSync(home)) return home;
  mkdirSync(home);
  const { triple, ld } = MACHINES[cpu];
  const clang = (...args: string[]) =>
    execa("clang", [`--target=${triple}`, "-fuse-ld=lld", "-nostdlib", "-ffreestanding", "-fPIC", ...args], {
      cwd: home,
    });
  const source = join(import.meta.dirname, "probe.c");
  await clang(
    "-pie",
    "-rdynamic",
    `-Wl,--dynamic-linker=${ld},--allow-shlib-undefined`,
    source,
    libcOf(cpu),
    "-o",
    "probe",
  );
  // Android's names for the two libraries. glibc is loaded already, so the first can be empty.
  await clang("-shared", "-x", "c", "/dev/null", "-o", "libc.so");
  copyFileSync(join(await zlibFolder(cpu), "libz.so.1"), join(home, "libz.so"));
  return home;
}

function elf(bytes: Buffer, symbol: string) {
  // glibc for arm refuses Android's soft-float flag. The loader passes no floating-point value.
  if (bytes[4] === 1) bytes.writeUInt16LE(0, 36);
  const copy = join(tempDir({ "library.so": bytes }), "library.so");
  return { LIBRARY: copy, SYMBOL: symbol };
}

/** Does dyld's work from what LLVM, not our own reader, says of the file. */
async function machO(library: string, bytes: Buffer, symbol: string, objdump: string) {
  const dump = async (...flags: string[]) => (await execa(objdump, ["--macho", ...flags, library])).stdout;
  const headers = await dump("--private-headers");
  const segments = [...headers.matchAll(/vmaddr (\w+)\s+vmsize \w+\s+fileoff (\d+)\s+filesize (\d+)/g)];
  const image = Buffer.alloc(
    Math.max(...segments.map(([, address, , size]) => Number(address) + Number(size))),
  );
  for (const [, address, offset, size] of segments) {
    bytes.copy(image, Number(address), Number(offset), Number(offset) + Number(size));
  }
  const table = headers.includes("LC_DYLD_CHAINED_FIXUPS")
    ? await dump("--dyld-info")
    : await dump("--rebase", "--bind", "--lazy-bind");
  const fixups = [...table.matchAll(/^__DATA\w* +\w+ +(0x\w+) (.*)/gm)].map(([, at, rest]) => {
    // A chained pointer holds more than its target.
    const target = /rebase +(0x\w+)/.exec(rest)?.[1];
    if (target) image.writeBigUInt64LE(BigInt(target), Number(at));
    return `${at} ${/ _(\w+)$/.exec(rest)?.[1] ?? "+"}`;
  });
  const [, section, list] = /(__mod_init_func|__init_offsets)\s+segname \w+\s+addr (\w+)/.exec(headers);
  const initializer = image.readUInt32LE(Number(list));
  if (section === "__mod_init_func")
    expect(fixups.map((line) => line.endsWith("+") && parseInt(line, 16))).toContain(Number(list));
  fixups.push(`${initializer.toString(16)} !`);
  const [, address] = new RegExp(`(0x\\w+) +${symbol}$`, "m").exec(await dump("--exports-trie"));
  const folder = tempDir({ image, fixups: fixups.join("\n") });
  return { LIBRARY: join(folder, "image"), FIXUPS: join(folder, "fixups"), SYMBOL: `${Number(address)}` };
}
