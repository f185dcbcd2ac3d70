import { statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { type SassPlatform, sass } from "../support/sass.ts";

describe.runIf(has("npm", "clang", "ld.lld"))("a real snapshot of Dart 3.14.4", () => {
  const dir = tempDir();

  /** Inspects the snapshot, compresses it, and verifies the result against its own runtime. */
  async function compressed(platform: SassPlatform, cpu: string) {
    const { snapshot, runtime } = await sass(platform, "3.14.4");
    const library = join(dir, platform);
    expect((await cliJson(dir, ["inspect", snapshot])).snapshots).toMatchObject([{ cpu }]);
    expect(await cliJson(dir, ["compress", snapshot, "--out", library])).toMatchObject({
      status: "compressed",
    });
    expect(statSync(library).size).toBeLessThan(statSync(snapshot).size);
    const { exitCode, checks } = await cliJson(dir, ["verify", library, "--runtime", runtime]);
    expect(exitCode).toBe(0);
    expect(checks).toContainEqual(expect.objectContaining({ name: "version", status: "passed" }));
    return { library, runtime };
  }

  test("for Linux compiles a stylesheet on its runtime after compression", async () => {
    const { library, runtime } = await compressed("linux-x64", "x64");
    const input = "$w: 45px; .a { .b & { width: $w * 2; } }";
    const { stdout } = await execa(runtime, [library, "--stdin"], { input });
    expect(stdout).toBe(".b .a {\n  width: 90px;\n}");
  });

  test.each(["android-arm64", "darwin-arm64"] as const)(
    "for %s is compressed and verified",
    async (platform) => {
      await compressed(platform, "arm64");
    },
  );
});
