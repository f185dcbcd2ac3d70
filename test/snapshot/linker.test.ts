import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findLinker, findSymbolTools } from "../../src/dart/linker/index.ts";
import { tempDir } from "../support/files.ts";
import { refusal } from "./support/programs.ts";

/** A machine that has these programs, none of which is ever started. `bin` is on its PATH. */
function machine(...programs: string[]) {
  const root = tempDir(Object.fromEntries(programs.map((program) => [program, ""])));
  for (const program of programs) chmodSync(join(root, program), 0o755);
  return { root, env: { PATH: join(root, "bin"), HOME: root } };
}

const never = () => Promise.reject(new Error("Nothing should run."));
const android = { os: "android", cpu: "arm64" } as const;
const ios = { os: "ios", cpu: "arm64" } as const;
const ndk = (version: string) =>
  ["clang", "ld.lld"].map(
    (name) => `Android/Sdk/ndk/${version}/toolchains/llvm/prebuilt/linux-x86_64/bin/${name}`,
  );

describe("findLinker", () => {
  test("prefers the newest NDK for Android, and LLVM for Linux", async () => {
    const { root, env } = machine("bin/clang", "bin/ld.lld", ...ndk("9.1.0"), ...ndk("28.2.0"));
    const linker = await findLinker(android, never, env);
    expect([linker.name, linker.programs]).toEqual([
      "the Android NDK",
      ndk("28.2.0").map((path) => join(root, path)),
    ]);
    const named = await findLinker(android, never, {
      ...env,
      ANDROID_NDK_HOME: join(root, "Android/Sdk/ndk/9.1.0"),
    });
    expect(named.programs[0]).toContain("9.1.0");
    expect((await findLinker({ os: "linux", cpu: "arm64" }, never, env)).name).toBe("clang and lld");
  });

  test("finds LLVM under versioned names", async () => {
    const { root, env } = machine("bin/clang-9", "bin/clang-18", "bin/clang-format", "bin/ld64.lld-18");
    expect((await findLinker(ios, never, env)).programs).toEqual([
      join(root, "bin/clang-18"),
      join(root, "bin/ld64.lld-18"),
    ]);
  });

  test.runIf(process.platform === "linux")("uses cc for this machine only", async () => {
    const { env } = machine("bin/cc", "bin/ld");
    expect((await findLinker({ os: "linux", cpu: process.arch as "x64" }, never, env)).name).toBe(
      "the system's cc",
    );
    for (const target of [android, { os: "linux", cpu: "riscv64" } as const]) {
      expect(await refusal(() => findLinker(target, never, env))).toMatchObject({
        code: "linker-missing",
        exitCode: 3,
      });
    }
  });

  test("names what is missing, and the fix", async () => {
    const { env } = machine("bin/clang", "bin/dsymutil");
    expect(await refusal(() => findLinker(ios, never, env))).toMatchObject({
      message: expect.stringContaining("and ld64.lld could not be found"),
      hint: expect.stringContaining("apt install"),
    });
    expect((await refusal(() => findSymbolTools(never, env))).message).toContain(
      "and llvm-strip could not be found",
    );
  });

  test("asks xcrun for Xcode's tools, and says so if Xcode is not set up", async () => {
    const { env } = machine("bin/xcrun", "bin/clang", "bin/ld64.lld");
    const answer = async ({ args }) => ({ stdout: `/Xcode/${args[1]}\n`, stderr: "" });
    expect(await findLinker(ios, answer, env)).toMatchObject({
      name: "Xcode",
      programs: ["/Xcode/clang", "/Xcode/ld"],
    });
    expect(await refusal(() => findLinker(ios, never, env))).toMatchObject({
      code: "xcode-missing",
      exitCode: 3,
    });
  });
});
