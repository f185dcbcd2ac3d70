import { randomBytes } from "node:crypto";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { type CompressRequest, compressFile } from "../../src/plugins/compress/index.ts";
import { fileParts, readSnapshotFile } from "../../src/snapshot/index.ts";
import { BuildError } from "../../src/system/diagnostics/diagnostic.ts";
import { runTool } from "../../src/system/processes/tool.ts";
import { tempDir } from "../support/files.ts";
import { flutterSdk, SIGNING_IDENTITY } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { mutationsOf } from "./support/mutations.ts";
import { dataAt, refusal, snapshotAt } from "./support/programs.ts";
import { linkSynthetic, type Synthetic } from "./support/synthetic.ts";

const compress = (input: string, output = input, more: Partial<CompressRequest> = {}) =>
  compressFile({ input, output, ...more }, runTool);
const same = (path: string, bytes: Uint8Array) => readFileSync(path).equals(bytes);

describe.runIf(has("clang", "ld.lld"))("compressFile", () => {
  let body: Uint8Array;
  let elf: Buffer;
  let ios: Buffer;
  const synthetic = async (os: Synthetic["target"]["os"], more: Partial<Synthetic> = {}) =>
    readFileSync(
      await linkSynthetic(join(tempDir(), "lib"), { target: { os, cpu: "arm64" }, body, ...more }),
    );
  const fileOf = (bytes: Uint8Array) => join(tempDir({ input: bytes }), "input");

  beforeAll(async () => {
    body = dataAt((await sass("linux-x64")).snapshot).bytes.subarray(0, 150_000);
    [elf, ios] = [await synthetic("android", { pageSize: 0x4000 }), await synthetic("ios")];
  });

  test("reports what is on disk", async () => {
    const input = fileOf(elf);
    const output = join(tempDir(), "new folder/it's $(odd).so");
    const sizeOf = (path: string) => ({
      bytes: statSync(path).size,
      zippedBytes: deflateRawSync(readFileSync(path)).length,
    });
    expect(await compress(input, output)).toEqual({
      status: "compressed",
      compression: "fast",
      startupMs: 2,
      mustSign: false,
      before: sizeOf(input),
      after: sizeOf(output),
      unevictableBytes: snapshotAt(output).compression.inflatedSize,
      summary: expect.stringMatching(
        /^Compressed the library from 1\d\d kB to .*\nZipped.*\n.* cannot evict\.\nDecoding it adds about 2 ms/,
      ),
      diagnostics: [],
    });
    expect(same(input, elf)).toBe(true);
    const data = fileParts(readSnapshotFile(readFileSync(output))).find(({ name }) => name === "data");
    expect(data.bytes).toBe(snapshotAt(output).compression.deflatedSize + 16);
  });

  test.each(["elf", "ios"])(
    "gives the same %s bytes from any folder, and changes nothing the second time",
    async (kind) => {
      const [one, two] = [fileOf(kind === "elf" ? elf : ios), fileOf(kind === "elf" ? elf : ios)];
      chmodSync(one, 0o750);
      await compress(one);
      await compress(two);
      const first = statSync(one);
      // No linker is needed to do nothing.
      expect(await compress(one, one, { env: {} })).toMatchObject({
        status: "already-compressed",
        diagnostics: [],
      });
      expect(statSync(one)).toMatchObject({ ino: first.ino, mtimeMs: first.mtimeMs, mode: 0o100750 });
      expect(same(one, readFileSync(two))).toBe(true);
      expect(readdirSync(join(one, ".."))).toEqual(["input"]);
    },
  );

  test("leaves a library that would not be smaller as it was, with a warning", async () => {
    const bytes = await synthetic("ios", { body: randomBytes(100_000) });
    const output = join(tempDir(), "out");
    const { status, diagnostics, before, after, unevictableBytes } = await compress(fileOf(bytes), output);
    expect([status, after, unevictableBytes]).toEqual(["not-smaller", before, 0]);
    expect(diagnostics).toMatchObject([{ code: "compress-not-smaller", severity: "warning" }]);
    expect(same(output, bytes)).toBe(true);
  });

  describe("on a framework", () => {
    const iosFramework = () =>
      join(
        tempDir({
          "App.framework/App": ios,
          "App.framework/Info.plist": "plist",
          "App.framework/flutter_assets/a b.txt": "asset",
          "App.framework/_CodeSignature/CodeResources": "seal",
        }),
        "App.framework",
      );

    test("copies all but the stale signature, and replaces an earlier output whole", async () => {
      const input = iosFramework();
      const output = join(tempDir({ "App.framework/flutter_assets/stale": "" }), "App.framework");
      expect(await compress(input, output)).toMatchObject({ status: "compressed", mustSign: true });
      expect(readdirSync(output, { recursive: true }).sort()).toEqual([
        "App",
        "Info.plist",
        "flutter_assets",
        "flutter_assets/a b.txt",
      ]);
      expect(snapshotAt(join(output, "App")).compression).toBeDefined();
      expect(same(join(input, "App"), ios)).toBe(true);
    });

    test("keeps a macOS framework's links", async () => {
      const bytes = readFileSync((await sass("darwin-arm64")).snapshot);
      const files = {
        "App.framework/Versions/A/App": bytes,
        "App.framework/Versions/A/_CodeSignature/CodeResources": "",
      };
      const framework = join(tempDir(files), "App.framework");
      symlinkSync("A", join(framework, "Versions/Current"));
      symlinkSync("Versions/Current/App", join(framework, "App"));
      expect((await compress(framework)).mustSign).toBe(true);
      expect(readlinkSync(join(framework, "App"))).toBe("Versions/Current/App");
      expect(readdirSync(join(framework, "Versions/A"))).toEqual(["App"]);
      expect(snapshotAt(join(framework, "App")).binary.apple.signed).toBe(false);
    });

    test("uses Xcode's tools where there is an xcrun, and signs when asked", async () => {
      const flutter = flutterSdk();
      const framework = iosFramework();
      const env = { PATH: flutter.pathWithXcode };
      await expect(compress(framework, framework, { env, sign: "Nobody" })).rejects.toThrow(
        /no identity found/,
      );
      expect(same(join(framework, "App"), ios)).toBe(true);

      expect((await compress(framework, framework, { env, sign: SIGNING_IDENTITY })).mustSign).toBe(false);
      expect(flutter.calls("xcrun").at(-1).args.slice(0, 4)).toEqual(["ld", "-dylib", "-arch", "arm64"]);
      expect(flutter.calls("codesign").at(-1).args).toEqual([
        "--force",
        "--sign",
        SIGNING_IDENTITY,
        expect.stringMatching(/App\.framework$/),
      ]);
      expect(snapshotAt(join(framework, "App")).buildId).toBe(snapshotAt(fileOf(ios)).buildId);
    });

    test("refuses an output that would replace something else", async () => {
      const input = iosFramework();
      const folder = tempDir({ precious: "" });
      for (const [from, to] of [
        [input, folder],
        [input, join(input, "In.framework")],
        [fileOf(elf), folder],
      ]) {
        expect(await refusal(() => compress(from, to))).toMatchObject({
          code: "compress-bad-output",
          exitCode: 2,
        });
      }
      expect(await refusal(() => compress(input, join(folder, "precious/App.framework")))).toMatchObject({
        code: "compress-write-failed",
      });
      expect(readdirSync(folder)).toEqual(["precious"]);
    });

    test("replaces no file of another kind", async () => {
      const input = iosFramework();
      const files = { "My.framework/notes.txt": "mine", "File.framework": "mine", "main.c": "mine" };
      const dir = tempDir(files);
      for (const [from, to] of [
        [input, "My.framework"],
        [input, "File.framework"],
        [fileOf(elf), "main.c"],
      ])
        expect(await refusal(() => compress(from, join(dir, to)))).toMatchObject({ code: "output-conflict" });
      for (const name of Object.keys(files)) expect(readFileSync(join(dir, name), "utf8")).toBe("mine");
    });
  });

  test.each<[string, () => Promise<Uint8Array>, string, RegExp]>([
    [
      "Flutter on Linux",
      () => synthetic("linux", { body: Buffer.from("dart:ui") }),
      "compress-no-initializers",
      /Flutter app for Linux/,
    ],
    [
      "Windows",
      () => synthetic("linux", { features: "product x64 windows" }),
      "compress-no-initializers",
      /ELF snapshot for windows/,
    ],
    [
      "ELF for macOS",
      () => synthetic("linux", { features: "product arm64 macos" }),
      "compress-no-initializers",
      /ELF snapshot for macos/,
    ],
    [
      "a mislabelled library",
      () => synthetic("ios", { features: "product arm64 macos" }),
      "compress-unsupported",
      /linked for ios/,
    ],
    [
      "native code",
      () => synthetic("android", { extra: ".text\n.globl mine\nmine: ret" }),
      "compress-unsupported",
      /native code.*mine/,
    ],
    ["half a file", async () => elf.subarray(0, 90_000), "binary-truncated", /truncated/],
  ])("refuses %s, and touches nothing", async (_, make, code, message) => {
    const bytes = await make();
    const input = fileOf(bytes);
    expect(await refusal(() => compress(input))).toMatchObject({
      code,
      message: expect.stringMatching(message),
      location: { file: input },
    });
    expect(same(input, bytes)).toBe(true);
    expect(readdirSync(join(input, ".."))).toEqual(["input"]);
  });

  test("refuses a compressed library that is corrupt, or from a later version", async () => {
    const path = fileOf(elf);
    await compress(path);
    const edited = (at: number, value: number) => {
      const bytes = readFileSync(path);
      bytes.writeUInt32LE(value, bytes.indexOf("DBZS") + at);
      return refusal(() => compress(fileOf(bytes)));
    };
    expect((await edited(4, 3)).code).toBe("compression-version");
    expect((await edited(8, 2 ** 30)).message).toMatch(/inflates to \d+ bytes, not 1073741824/);
    expect((await edited(8, 100)).message).toMatch(/does not inflate/);
    expect((await edited(5000, 0)).message).toMatch(/does not inflate/);
  });

  test("says which tool is missing", async () => {
    const env = { PATH: "", HOME: tempDir() };
    for (const bytes of [elf, ios]) {
      const output = join(tempDir(), "out");
      expect(await refusal(() => compress(fileOf(bytes), output, { env }))).toMatchObject({
        code: "linker-missing",
        exitCode: 3,
      });
      expect(existsSync(output)).toBe(false);
    }
    expect(await refusal(() => compress(fileOf(ios), undefined, { env, sign: "-" }))).toMatchObject({
      code: "compress-cannot-sign",
      exitCode: 3,
    });
  });

  test.each(["android-arm", "darwin-arm64"] as const)(
    "either compresses a mutation of Sass for %s, or refuses it",
    async (platform) => {
      const { changes, apply } = mutationsOf(readFileSync((await sass(platform)).snapshot), { cuts: false });
      const path = fileOf(elf);
      const outcomes = new Set();
      await fc.assert(
        fc.asyncProperty(changes, async (change) => {
          const bytes = apply(change);
          writeFileSync(path, bytes);
          try {
            outcomes.add((await compress(path)).status);
            const [before, after] = [readSnapshotFile(bytes).snapshots[0].blobs[0], dataAt(path)];
            expect(Buffer.compare(before.bytes, after.bytes)).toBe(0);
          } catch (error) {
            if (!(error instanceof BuildError)) throw error;
            outcomes.add("refused");
            expect(same(path, bytes)).toBe(true);
          }
        }),
        { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? 20), endOnFailure: true },
      );
      expect(outcomes).toEqual(new Set(["compressed", "refused"]));
    },
  );
});
