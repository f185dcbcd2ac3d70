import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import yazl from "yazl";
import { problemsOf } from "../../src/dart/load-checks/check.ts";
import { checkFile } from "../../src/dart/load-checks/index.ts";
import { joinUniversal } from "../../src/snapshot/index.ts";
import { compileKernel } from "../snapshot/support/programs.ts";
import { built, cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { helloProject } from "../support/programs.ts";
import { type SassDart, type SassPlatform, sass, sassDarts } from "../support/sass.ts";
import { sdk } from "../support/sdks.ts";
import {
  checksOf,
  dataOffsets,
  edited,
  expectAgreement,
  HEADER_MUTATIONS,
  verdicts,
  written,
} from "./verdicts.ts";

const snapshotFor = async (platform: SassPlatform, dart?: SassDart) =>
  readFileSync((await sass(platform, dart)).snapshot);
const codesOf = async (bytes: Buffer, runtime: string) =>
  problemsOf(await checksOf(bytes, runtime)).map(({ code }) => code);

describe.runIf(has("npm", "qemu-aarch64")).each([
  ["3.13.4", "linux-x64", []],
  ["3.14.4", "linux-x64", []],
  ["3.13.4", "linux-arm64", ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]],
] as [SassDart, SassPlatform, string[]][])("against Dart %s for %s", (dart, platform, launcher) => {
  const judged = async (bytes: Buffer) =>
    verdicts(bytes, (await sass(platform, dart)).runtime, { launcher, args: ["--version"] });

  test.each(HEADER_MUTATIONS)("changing %s", async (_, edit, code) => {
    const original = await snapshotFor(platform, dart);
    expectAgreement(
      await judged(edited(original, (copy) => edit(copy.subarray(dataOffsets(original)[0])))),
      code,
    );
  });

  test("a snapshot for another CPU", async () => {
    expectAgreement(
      await judged(await snapshotFor(platform === "linux-x64" ? "linux-arm64" : "linux-x64", dart)),
      "load-cpu",
    );
  });

  test("a snapshot of another Dart release", async () => {
    const other = sassDarts.find((release) => release !== dart);
    expectAgreement(await judged(await snapshotFor(platform, other)), "load-version");
  });
});

describe.runIf(has("npm"))("runtimes that cannot run here", () => {
  const platforms: SassPlatform[] = [
    "android-arm",
    "android-arm64",
    "darwin-arm64",
    "linux-arm",
    "linux-arm64",
    "linux-x64",
  ];

  const runtimes = sassDarts.flatMap((dart) => platforms.map((platform) => [dart, platform] as const));

  test.each(runtimes)("Dart %s for %s accepts its own snapshot and no other", async (dart, platform) => {
    const { runtime } = await sass(platform, dart);
    for (const other of platforms) {
      const checks = await checksOf(await snapshotFor(other, dart), runtime);
      const statuses = checks.map(({ status }) => status);
      if (other === platform) expect(new Set(statuses)).toEqual(new Set(["passed"]));
      else expect(statuses, other).toContain("failed");
    }
  });

  test("an engine is found in its jar, and in a universal framework, by the snapshot's CPU", async () => {
    const jar = new yazl.ZipFile();
    for (const [abi, platform] of [
      ["armeabi-v7a", "android-arm"],
      ["arm64-v8a", "android-arm64"],
    ] as const)
      jar.addFile((await sass(platform)).runtime, `lib/${abi}/libflutter.so`);
    jar.end();
    const archive = written(await buffer(jar.outputStream));
    expect(await codesOf(await snapshotFor("android-arm64"), archive)).toEqual([]);
    expect(await codesOf(await snapshotFor("linux-arm"), archive)).toEqual(["load-os"]);

    const generate = await compileKernel(tempDir(), "void main() {}");
    const slices = [readFileSync(await generate("macho", "App")), await snapshotFor("darwin-arm64")];
    const dir = tempDir({
      "App.framework/App": joinUniversal(slices),
      "Flutter.framework/Flutter": readFileSync((await sass("darwin-arm64")).runtime),
    });
    const { exitCode, checks } = await cliJson(dir, [
      "verify",
      "App.framework",
      "--runtime",
      "Flutter.framework",
    ]);
    expect({ exitCode, cpus: [...new Set(checks.map(({ cpu }) => cpu))] }).toEqual({
      exitCode: 0,
      cpus: ["arm64"],
    });
    expect((await cliJson(dir, ["inspect", "App.framework"])).snapshots.map(({ cpu }) => cpu).sort()).toEqual(
      ["arm64", "x64"],
    );

    // The two layouts of symbols, each in the other's runtime.
    const [older, newer] = [readFileSync(await generate("elf", "app.so")), await sass("linux-x64")];
    for (const [bytes, runtime] of [
      [older, newer.runtime],
      [readFileSync(newer.snapshot), sdk.runtime],
    ] as const) {
      const { runs, codes } = await verdicts(bytes, runtime);
      expect({ runs, codes: [...new Set(codes)] }).toEqual({ runs: false, codes: ["load-version"] });
    }
  });

  test("a target's record is enough to tell the container, the mode and the system", async () => {
    const assumed = {
      name: "the engine",
      compiler: "aot",
      embedder: "flutter",
      os: "ios",
      cpu: "arm64",
      mode: "release",
    } as const;
    const checks = await checkFile(await snapshotFor("android-arm64"), { runtimes: [], assumed });
    expect(problemsOf(checks).map(({ code }) => code)).toEqual(["load-container", "load-mode", "load-os"]);
  });
});

describe.runIf(has("clang", "ld.lld"))("relinked libraries", () => {
  test("a compressed one is checked through its payload, and needs a loader that inflates it", async () => {
    const { artifact, targets } = await built(helloProject(), ["release", "--compress"]);
    expect(targets[0].details.loadChecks).toContainEqual({
      name: "version",
      status: "passed",
      detail: expect.any(String),
    });
    const library = readFileSync(artifact);
    expectAgreement(await verdicts(library, sdk.runtime));
    expectAgreement(await verdicts(library, sdk.runtime.replace(sdk.version, "3.11.6")), "load-version");
    expect((await cliJson(".", ["inspect", artifact])).snapshots[0].compression.deflatedSize).toBeGreaterThan(
      0,
    );

    const runtime = readFileSync(sdk.runtime);
    const offset = Math.ceil(runtime.length / 0x10000) * 0x10000;
    const trailer = Buffer.from("0000000000000000dcdcf6f600000000", "hex");
    trailer.writeUInt32LE(offset);
    const executable = written(Buffer.concat([Buffer.concat([runtime], offset), library, trailer]));
    await execa("chmod", ["+x", executable]);
    expect((await execa(executable, { reject: false })).failed).toBe(true);
    expect((await cliJson(".", ["verify", executable])).error.code).toBe("load-compressed");
  });

  test("one that lost its alignment is refused", async () => {
    const dir = tempDir();
    const assembly = readFileSync(
      await (await compileKernel(dir, "void main() {}"))("assembly", "app.S"),
      "latin1",
    );
    for (const shift of [0, 8]) {
      writeTree(dir, {
        "shifted.S": assembly.replace("_kDartIsolateSnapshotData:", `.fill ${shift}, 1, 0\n$&`),
      });
      await execa("clang", ["-shared", "-nostdlib", "-fuse-ld=lld", "-o", "app.so", "shifted.S"], {
        cwd: dir,
      });
      expectAgreement(
        await verdicts(readFileSync(join(dir, "app.so")), sdk.runtime),
        shift ? "load-misaligned" : undefined,
      );
    }
  });
});
