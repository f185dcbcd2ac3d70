import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { tempDir } from "../../support/files.ts";
import { commandOn, libcOf, MACHINES, type Machine, zlibFolder } from "./machines.ts";

const dir = tempDir();

export interface Probe {
  cpu: Machine;
  library: string;
  /** Of the original: which bytes to print. */
  blob: { symbol: string; bytes: Uint8Array };
  fault?: "memory" | "all" | "ignored";
}

/** Runs a library's initializer on a real or emulated CPU, and returns its data after the VM's madvise. */
export async function probe({ cpu, library, blob, fault }: Probe) {
  const home = await buildProbe(cpu);
  const bytes = readFileSync(library);
  const load = bytes[0] === 0x7f ? elf(bytes, blob.symbol) : await machO(library, bytes, blob.symbol);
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
async function machO(library: string, bytes: Buffer, symbol: string) {
  const dump = async (...flags: string[]) =>
    (await execa("llvm-objdump", ["--macho", ...flags, library])).stdout;
  const headers = await dump("--private-headers");
  const segments = [...headers.matchAll(/vmaddr (\w+)\s+vmsize \w+\s+fileoff (\d+)\s+filesize (\d+)/g)];
  const image = Buffer.alloc(
    Math.max(...segments.map(([, address, , size]) => Number(address) + Number(size))),
  );
  for (const [, address, offset, size] of segments) {
    bytes.copy(image, Number(address), Number(offset), Number(offset) + Number(size));
  }
  const rebases = [...(await dump("--rebase")).matchAll(/(0x\w+)/g)].map(([, at]) => `${at} +`);
  const binds = [...(await dump("--bind", "--lazy-bind")).matchAll(/(0x\w+).* _(\w+)$/gm)];
  const [, initializer] = /__mod_init_func\s+segname \w+\s+addr (\w+)/.exec(headers);
  const fixups = [...rebases, ...binds.map(([, at, name]) => `${at} ${name}`), `${initializer} !`].join("\n");
  const [, address] = new RegExp(`(0x\\w+) +${symbol}$`, "m").exec(await dump("--exports-trie"));
  const folder = tempDir({ image, fixups });
  return { LIBRARY: join(folder, "image"), FIXUPS: join(folder, "fixups"), SYMBOL: `${Number(address)}` };
}
