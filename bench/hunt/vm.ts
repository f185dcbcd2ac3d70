import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import type { TestSdk } from "../../test/support/sdks.ts";
import { PATIENCE_MS, type Runner, type Toolchain } from "./toolchain.ts";

/** Runs each kernel in the VM, and as machine code. */
export function vmToolchain(sdk: TestSdk, dir: string): Toolchain {
  const platform = readFileSync(sdk.productPlatform);
  const genKernel = [sdk.genKernel, "--platform", sdk.productPlatform];
  const tool = execa({ cwd: dir, reject: false, all: true, timeout: 15 * PATIENCE_MS });

  const runner = (name: string, command: string, file: string): Runner => ({
    name,
    async run(argument) {
      const child = execa(command, [file, argument], { cwd: dir, reject: false, killSignal: "SIGKILL" });
      const watchdog = setTimeout(() => child.kill(), PATIENCE_MS);
      child.stdout.on("data", () => watchdog.refresh());
      const { stdout, stderr, signal, exitCode } = await child;
      clearTimeout(watchdog);
      return {
        stdout,
        crash: signal === "SIGKILL" ? undefined : `${signal ?? exitCode} ${stderr.slice(0, 1500)}`,
      };
    },
  });

  return {
    dir,
    platform,
    async compile(entry, packages) {
      const args = ["--packages", packages, "--no-link-platform", "-o", "plain.dill", entry];
      await execa({ cwd: dir })(sdk.runtime, [...genKernel, ...args]);
      return readFileSync(join(dir, "plain.dill"));
    },
    async finish(kernel, sought) {
      writeFileSync(join(dir, "app.dill"), kernel);
      writeFileSync(join(dir, "linked.dill"), Buffer.concat([platform, kernel]));
      const files = ["--from-dill", "linked.dill", "-o", "aot.dill", "main.dart"];
      const analysis = await tool(sdk.runtime, [...genKernel, "--aot", ...files]);
      if (analysis.failed) return `gen_kernel: ${analysis.all.slice(0, 3000)}`;
      if (sought?.startsWith("gen_kernel")) return undefined;
      const snapshot = await tool(sdk.genSnapshot, [
        "--snapshot-kind=app-aot-elf",
        "--elf=app.aot",
        "aot.dill",
      ]);
      return snapshot.failed ? `gen_snapshot: ${snapshot.all.slice(0, 3000)}` : undefined;
    },
    runners: [runner("The VM", sdk.dart, "app.dill"), runner("The compiled program", sdk.runtime, "app.aot")],
  };
}
