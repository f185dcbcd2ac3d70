import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { sdk } from "../support/sdks.ts";
import { plainPackage } from "./support.ts";

const ARM64 = ["release", "--target", "linux-arm64"];

describe.runIf(has("qemu-aarch64", "clang", "ld.lld"))("plain Dart for Linux on arm64", () => {
  let real: Awaited<ReturnType<typeof sass>>;
  let compiler: string;

  async function expectSass(executable: string) {
    const args = ["-L", "/usr/aarch64-linux-gnu", executable, "--stdin", "--style=compressed"];
    expect((await execa("qemu-aarch64", args, { input: "a { b: 1px + 2px }" })).stdout).toBe("a{b:3px}");
  }

  beforeAll(async () => {
    real = await sass("linux-arm64");
    // In place of the cross compiler: it answers with Sass's real, unchanged snapshot.
    compiler = join(tempDir(), "gen_snapshot");
    const script = `for arg; do case "$arg" in --elf=*) cp '${real.snapshot}' "\${arg#--elf=}";; esac; done`;
    writeFileSync(compiler, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  });

  test("the tools that dart compile has cached make an executable that runs", async () => {
    const home = tempDir();
    const tools = join(home, ".dart/dartdev/sdk_cache", sdk.version);
    mkdirSync(tools, { recursive: true });
    copyFileSync(compiler, join(tools, "gen_snapshot_linux_x64_linux_arm64"));
    const app = plainPackage();
    const withoutRuntime = await cliJson(app, ARM64, { env: { HOME: home } });
    expect([withoutRuntime.exitCode, withoutRuntime.error.code]).toEqual([3, "runtime-missing"]);

    copyFileSync(real.runtime, join(tools, "dartaotruntime_linux_arm64"));
    const report = await built(app, ARM64, { env: { HOME: home } });
    expect(report.artifact).toBe(join(app, "build/release/linux-arm64/app"));
    expect(report.targets[0].command).toBeUndefined();
    await expectSass(report.artifact);
  });

  test("configured tools do too, also where the host's executables are left to the SDK", async () => {
    const config = {
      genSnapshot: { "linux-arm64": compiler },
      runtime: real.runtime,
      exeWriter: "dart-compile",
    };
    await expectSass(
      (await built(plainPackage({ "dart-build.config.json": JSON.stringify(config) }), ARM64)).artifact,
    );
  });

  test("a compressed snapshot is refused for an executable, which would never inflate it", async () => {
    const app = plainPackage({ "dart-build.config.json": JSON.stringify({ runtime: real.runtime }) });
    const { artifact } = await built(app, [...ARM64, "--from-snapshot", real.snapshot, "--compress"]);
    const report = await cliJson(app, [...ARM64, "--from-snapshot", artifact, "--out", "again"]);
    expect([report.exitCode, report.error.code]).toEqual([1, "compress-no-initializers"]);
  });

  test("a runtime for another CPU is refused", async () => {
    const app = plainPackage({ "dart-build.config.json": JSON.stringify({ runtime: sdk.runtime }) });
    const report = await cliJson(app, [...ARM64, "--from-snapshot", real.snapshot]);
    expect([report.exitCode, report.error.code]).toEqual([1, "runtime-wrong-target"]);
  });
});
