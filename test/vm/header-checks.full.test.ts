import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { readProgram, splitComponents } from "../../src/kernel/index.ts";
import { findBlobs, readBinaries } from "../../src/snapshot/index.ts";
import { compileKernel } from "../snapshot/support/programs.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { olderSdk, sdk, sdks, type TestSdk } from "../support/sdks.ts";
import { checksOf, dataOffsets, edited, expectAgreement, HEADER_MUTATIONS, verdicts } from "./verdicts.ts";

const HELLO = "void main() => print('hello');";
const other = (dart: TestSdk) => (dart === sdk ? olderSdk : sdk);

async function kernelOf(dart: TestSdk, dir: string, entry: string, ...flags: string[]) {
  const args = ["--sdk-root", join(dart.platform, "../"), "--platform", dart.platform, "--no-link-platform"];
  await execa(dart.runtime, [dart.frontendServer, ...args, ...flags, "--output-dill", "out.dill", entry], {
    cwd: dir,
  });
  return readFileSync(join(dir, "out.dill"));
}

describe.each(sdks)("against the runtimes of Dart $version", (dart) => {
  const dir = tempDir();
  let generate: Awaited<ReturnType<typeof compileKernel>>;
  let aot: Buffer;
  let kernel: Buffer;
  let jit: Buffer;
  beforeAll(async () => {
    generate = await compileKernel(dir, HELLO, dart);
    aot = readFileSync(await generate("elf", "app.so"));
    kernel = await kernelOf(dart, dir, "main.dart");
    await execa(dart.dart, ["--snapshot-kind=app-jit", "--snapshot=app.jit", "out.dill"], { cwd: dir });
    jit = readFileSync(join(dir, "app.jit"));
  });

  describe.each([0, 1])("an AOT snapshot's data blob %i", (blob) => {
    test.each(HEADER_MUTATIONS)("changing %s", async (_, edit, code) => {
      const bytes = edited(aot, (copy) => edit(copy.subarray(dataOffsets(aot)[blob])));
      expectAgreement(await verdicts(bytes, dart.runtime), code);
    });
  });

  test("changing single bytes of the version or the features", async () => {
    const header = dataOffsets(aot)[0];
    for (let at = header + 20; at < aot.indexOf(0, header + 52); at += dart === sdk ? 2 : 7) {
      const { runs, codes, said } = await verdicts(
        edited(aot, (copy) => copy.writeUInt8(aot[at] ^ 1, at)),
        dart.runtime,
      );
      expect(codes.length === 0, `byte ${at - header}: ${said}`).toBe(runs);
    }
  });

  test.each(HEADER_MUTATIONS)("changing %s in a JIT snapshot", async (_, edit, code) => {
    const bytes = edited(jit, (copy) => edit(copy.subarray(copy.indexOf("f5f5dcdc", 0, "hex"))));
    expectAgreement(await verdicts(bytes, dart.dart), code);
  });

  test.each(["_kDartVmSnapshotData", "_kDartIsolateSnapshotInstructions"])(
    "an AOT snapshot without %s",
    async (symbol) => {
      const bytes = edited(aot, (copy) => copy.write("X", copy.indexOf(symbol) + 1));
      expect(findBlobs(readBinaries(bytes)[0]).missing).toEqual([symbol]);
      expectAgreement(await verdicts(bytes, dart.runtime), "load-symbol-missing");
    },
  );

  test.each([["--dwarf-stack-traces", "--obfuscate", "--strip"]])(
    "a snapshot made with %s, which the VM adopts",
    async (...flags) => {
      expectAgreement(
        await verdicts(readFileSync(await generate("elf", "flagged.so", ...flags)), dart.runtime),
      );
    },
  );

  test("a Mach-O snapshot, which Dart's own loader maps on Linux", async () => {
    expectAgreement(await verdicts(readFileSync(await generate("macho", "App")), dart.runtime));
  });

  test("each kind of file in the wrong kind of runtime", async () => {
    expectAgreement(await verdicts(aot, dart.dart), "load-kind");
    expectAgreement(await verdicts(jit, dart.runtime), "load-kind");
    expectAgreement(await verdicts(kernel, dart.runtime), "load-kind");
    expectAgreement(await verdicts(readFileSync(join(dir, "main.dill")), dart.dart), "load-kind");
    expectAgreement(await verdicts(aot, `${dart.runtime}_asan`), "load-features");
  });

  test("each kind of file in the other SDK, naming what the VM names", async () => {
    for (const [bytes, runtime, code, facts] of [
      [aot, other(dart).runtime, "load-version", /\b[\da-f]{32}\b/g],
      [jit, other(dart).dart, "load-version", /\b[\da-f]{32}\b/g],
      [kernel, other(dart).dart, "load-kernel-format", /\b1\d\d\b/g],
    ] as const) {
      const real = await verdicts(bytes, runtime);
      expectAgreement(real, code);
      const { detail } = (await checksOf(bytes, runtime)).find(({ status }) => status === "failed");
      expect(real.said.match(facts)).toHaveLength(2);
      expect(detail.match(facts).sort()).toEqual(real.said.match(facts).sort());
    }
  });

  test("a JIT snapshot that is cut short", async () => {
    expectAgreement(await verdicts(jit.subarray(0, jit.length >> 1), dart.dart), "load-damaged");
  });

  test.each([
    ["as it is", (bytes) => bytes],
    ["with the SDK hash that suits any", (bytes) => edited(bytes, (copy) => copy.fill("0", 8, 18))],
    ["twice over", (bytes) => Buffer.concat([bytes, bytes])],
    ["after the platform", (bytes) => Buffer.concat([readFileSync(dart.platform), bytes])],
    ["with another SDK hash", (bytes) => edited(bytes, (copy) => copy.fill("a", 8, 18)), "load-sdk-hash"],
    [
      "with a later format",
      (bytes) => edited(bytes, (copy) => copy.writeUInt32BE(200, 4)),
      "load-kernel-format",
    ],
    ["cut short", (bytes) => bytes.subarray(0, -8), "load-damaged"],
    ["with a line break added", (bytes) => Buffer.concat([bytes, Buffer.from("\r\n")]), "load-damaged"],
    [
      "joined to one with another SDK hash",
      (bytes) => Buffer.concat([bytes, edited(bytes, (copy) => copy.fill("a", 8, 18))]),
      "load-sdk-hash",
    ],
    [
      "joined to one in a later format",
      (bytes) => Buffer.concat([bytes, edited(bytes, (copy) => copy.writeUInt32BE(200, 4))]),
      "load-kernel-format",
    ],
  ] as [string, (bytes: Buffer) => Buffer, string?][])("a kernel file %s", async (_, change, code) => {
    expectAgreement(await verdicts(change(kernel), dart.dart, { platform: dart.platform }), code);
  });
});

describe("kernel files in several components", () => {
  const dir = tempDir({
    ".dart_tool/package_config.json": JSON.stringify({
      configVersion: 2,
      packages: [{ name: "dep", rootUri: "../dep" }],
    }),
    "main.dart": "import 'package:dep/dep.dart';\nvoid main() => print(greet());",
  });
  const agreed = async (code: string | undefined, ...parts: Buffer[]) =>
    expectAgreement(await verdicts(Buffer.concat(parts), sdk.dart, { platform: sdk.platform }), code);
  const split = async (dep: string, entry = "main.dart") => {
    writeTree(dir, { "dep/dep.dart": dep });
    const parts = splitComponents(
      await kernelOf(sdk, dir, entry, "--incremental", "--packages", ".dart_tool/package_config.json"),
    ).map(({ bytes }) => bytes);
    const holds = (scheme: string) =>
      parts.find((part) => readProgram(part).libraries()[0]?.uri.startsWith(scheme));
    return { dep: holds("package:"), app: holds("file:") };
  };
  let first: { dep: Buffer; app: Buffer };
  beforeAll(async () => {
    first = await split("String greet() => 'hello';");
  });

  test("resolve each other's names, in either order", async () => {
    await agreed(undefined, first.dep, first.app);
    await agreed(undefined, first.app, first.dep);
  });

  test("need every library, and a main", async () => {
    await agreed("load-reference", first.app);
    await agreed("main-missing", first.dep);
  });

  test("must not hold two texts of one file", async () => {
    await agreed(
      "load-source-conflict",
      first.dep,
      first.app,
      (await split("String greet() => 'goodbye';")).dep,
    );
  });

  test("need every member that they use", async () => {
    const { dep } = await split("String renamed() => 'hello';", "package:dep/dep.dart");
    await agreed("load-reference", dep, first.app);
    const checks = await checksOf(Buffer.concat([dep, first.app]), sdk.dart);
    expect(checks.find(({ status }) => status === "failed").detail).toContain("package:dep/dep.dart#greet");
  });

  test("in a format that is not known yet are unchecked, but for their main", async () => {
    const future = (bytes: Buffer) => edited(bytes, (copy) => copy.writeUInt32BE(999, 4));
    const runtime = join(writeTree(dir, { "platform.dill": future(first.dep) }), "platform.dill");
    const statuses = async (bytes: Buffer) =>
      Object.fromEntries((await checksOf(future(bytes), runtime)).map(({ name, status }) => [name, status]));
    expect(await statuses(first.app)).toEqual({
      components: "passed",
      format: "passed",
      "sdk-hash": "passed",
      sources: "unchecked",
      references: "unchecked",
      main: "unchecked",
    });
    expect((await statuses(first.dep)).main).toBe("failed");
  });
});
