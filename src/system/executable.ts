import { headOf } from "./files/destination.ts";
import { isFile } from "./files/paths.ts";
import { type Cpu, hostCpu, hostOs, type Os } from "./host.ts";

/** What a program runs on. A universal Mach-O file has no single CPU. */
export interface Machine {
  readonly os: Os;
  readonly cpu: Cpu | undefined;
}

const ELF_CPUS: Readonly<Record<number, Cpu>> = { 40: "arm", 62: "x64", 183: "arm64", 243: "riscv64" };
const MACHO_CPUS: Readonly<Record<number, Cpu>> = { 7: "x64", 12: "arm64" };
const PE_CPUS: Readonly<Record<number, Cpu>> = { 34404: "x64", 43620: "arm64" };

/** Reads only the program's header. Undefined for a script, and for a file that is missing. */
export function machineOf(program: string): Machine | undefined {
  const head = Buffer.from(isFile(program) ? headOf(program) : "", "latin1");
  const startsWith = (magic: string): boolean => head.toString("hex", 0, 4).startsWith(magic);
  const u16 = (offset: number): number => (offset + 2 <= head.length ? head.readUInt16LE(offset) : 0);
  if (startsWith("7f454c46")) return { os: "linux", cpu: ELF_CPUS[u16(18)] };
  if (startsWith("cffaedfe")) return { os: "macos", cpu: MACHO_CPUS[u16(4)] };
  if (startsWith("cafebabe")) return { os: "macos", cpu: undefined };
  if (startsWith("4d5a")) return { os: "windows", cpu: PE_CPUS[u16(u16(0x3c) + 4)] };
  return undefined;
}

/** Whether this machine can run a program. A script runs anywhere, and macOS and Windows translate for another CPU. */
export function runsHere(program: string): boolean {
  const { os = hostOs, cpu = hostCpu } = machineOf(program) ?? {};
  return os === hostOs && (os !== "linux" || cpu === hostCpu);
}
