import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { userCache } from "../../support/sdks.ts";

export const MACHINES = {
  x64: { triple: "x86_64-linux-gnu", ld: "/lib64/ld-linux-x86-64.so.2" },
  arm64: { triple: "aarch64-linux-gnu", ld: "/lib/ld-linux-aarch64.so.1", qemu: "qemu-aarch64" },
  arm: { triple: "arm-linux-gnueabihf", ld: "/lib/ld-linux-armhf.so.3", qemu: "qemu-arm" },
};

export type Machine = keyof typeof MACHINES;

export const libcOf = (cpu: Machine) =>
  cpu === "x64" ? `/lib/${MACHINES.x64.triple}/libc.so.6` : `/usr/${MACHINES[cpu].triple}/lib/libc.so.6`;

/** The folder of Debian's libz.so.1 for a CPU. It has no cross package, so the native one is unpacked. */
export async function zlibFolder(cpu: Machine) {
  if (cpu === "x64") return `/lib/${MACHINES.x64.triple}`;
  const root = join(userCache, "zlib-arm");
  if (!existsSync(root)) {
    mkdirSync(userCache, { recursive: true });
    const cwd = mkdtempSync(`${root}.`);
    try {
      // With lists of its own, apt needs no root and changes nothing on the machine.
      mkdirSync(join(cwd, "lists/partial"), { recursive: true });
      const settings = [`Dir::State::Lists=${cwd}/lists`, `Dir::Cache=${cwd}`, "Acquire::Languages=none"];
      const options = [...settings, "APT::Architectures::=arm64", "APT::Architectures::=armhf"].flatMap(
        (o) => ["-o", o],
      );
      await execa("apt-get", [...options, "update"]);
      await execa("apt-get", [...options, "download", "zlib1g:arm64", "zlib1g:armhf"], { cwd });
      for (const deb of readdirSync(cwd).filter((name) => name.endsWith(".deb"))) {
        await execa("dpkg-deb", ["--extract", deb, "unpacked"], { cwd });
      }
      renameSync(join(cwd, "unpacked"), root);
    } catch (error) {
      if (!existsSync(root)) throw error;
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  }
  return ["lib", "usr/lib"].map((lib) => join(root, lib, MACHINES[cpu].triple)).find(existsSync);
}

/** The command that runs a Linux program for `cpu` here, with these folders searched for libraries. */
export async function commandOn(cpu: Machine, program: string, ...libraries: string[]) {
  const path = `LD_LIBRARY_PATH=${[...libraries, await zlibFolder(cpu)].join(":")}`;
  if (cpu === "x64") return ["env", path, program];
  return [MACHINES[cpu].qemu, "-L", `/usr/${MACHINES[cpu].triple}`, "-E", path, program];
}
