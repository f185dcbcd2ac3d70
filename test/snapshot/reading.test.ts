import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import {
  estimateCompression,
  fileParts,
  findBlobs,
  joinUniversal,
  loadSnapshotFile,
  parseFeatures,
  readBinaries,
  readHeader,
  readSnapshotFile,
} from "../../src/snapshot/index.ts";
import { BuildError } from "../../src/system/diagnostics/diagnostic.ts";
import { tempDir } from "../support/files.ts";
import { sass } from "../support/sass.ts";
import { sdk } from "../support/sdks.ts";
import { mutationsOf } from "./support/mutations.ts";
import { compileKernel, refusal } from "./support/programs.ts";

const dir = tempDir();
const files: Record<string, Buffer> = {};

/** As `dart compile exe` does on Windows: the library is a section named `snapshot`. */
function windowsExecutable(library: Buffer) {
  const header = Buffer.alloc(512);
  header.write("MZ");
  header.writeUInt32LE(64, 60);
  header.write("PE", 64);
  header.writeUInt16LE(0x8664, 68);
  header.writeUInt16LE(1, 70);
  header.write("snapshot", 88);
  for (const [at, value] of [
    [96, library.length],
    [104, library.length],
    [108, header.length],
  ]) {
    header.writeUInt32LE(value, at);
  }
  return Buffer.concat([header, library]);
}

/** As it does on macOS: a load command in the real runtime points at the library. */
function macExecutable(runtime: Buffer, library: Buffer) {
  const bytes = Buffer.concat([runtime, library]);
  const at = 32 + bytes.readUInt32LE(20);
  bytes.writeUInt32LE(bytes.readUInt32LE(16) + 1, 16);
  bytes.writeUInt32LE(bytes.readUInt32LE(20) + 40, 20);
  bytes.fill(0, at, at + 40).write("__dart_app_snap", at + 8);
  for (const [field, value] of [
    [0, 0x31],
    [4, 40],
    [24, runtime.length],
    [32, library.length],
  ]) {
    bytes.writeUInt32LE(value, at + field);
  }
  return bytes;
}

beforeAll(async () => {
  const generate = await compileKernel(dir, "void main() => print('hello');");
  await execa(sdk.dart, ["--suppress-analytics", "compile", "exe", "main.dart", "-o", "main.exe"], {
    cwd: dir,
  });
  files.elf = readFileSync(await generate("elf", "main.so"));
  files.macho = readFileSync(await generate("macho", "main.dylib"));
  files.elf32 = readFileSync((await sass("android-arm")).snapshot);
  files.darwin = readFileSync((await sass("darwin-arm64")).snapshot);
  files.universal = Buffer.from(joinUniversal([files.macho, files.darwin]));
  files.linuxExe = readFileSync(join(dir, "main.exe"));
  files.windowsExe = windowsExecutable(files.elf);
  files.macExe = macExecutable(readFileSync((await sass("darwin-arm64")).runtime), files.darwin);
});

const first = (name: string) => readSnapshotFile(files[name]).snapshots[0];
const edited = (name: string, edit: (bytes: Buffer) => unknown) => {
  const bytes = Buffer.from(files[name]);
  edit(bytes);
  return bytes;
};

describe("a snapshot", () => {
  test.each([
    ["elf", "elf x64 linux four-symbol 3"],
    ["macho", "macho x64 linux four-symbol 3"],
    ["elf32", "elf arm android two-symbol 2"],
    ["darwin", "macho arm64 macos two-symbol 2"],
    ["linuxExe", "elf x64 linux four-symbol 3"],
    ["windowsExe", "elf x64 linux four-symbol 3"],
    ["macExe", "macho arm64 macos two-symbol 2"],
  ])("is found in %s", (name, expected) => {
    const { format, cpu, os, layout, header, runtime } = first(name);
    expect([format, cpu, os, layout, header.kind].join(" ")).toBe(expected);
    expect(runtime?.type).toBe(name.endsWith("Exe") ? "executable" : undefined);
  });

  test("has the hash that its runtime holds, and its features", () => {
    const { hash, features } = first("elf").header;
    expect(hash).toMatch(/^[0-9a-f]{32}$/);
    expect(readFileSync(sdk.runtime).includes(hash)).toBe(true);
    expect(parseFeatures(features)).toEqual({ mode: "release", cpu: "x64", os: "linux" });
    expect(parseFeatures("release no-asserts arm-eabi softfp")).toEqual({ mode: "profile", cpu: "arm" });
  });

  test("has the same data and build id in ELF, where symbols have sizes, and in Mach-O, where they have none", () => {
    const [elf, macho] = [first("elf"), first("macho")];
    expect(macho.blobs.map((blob) => blob.bytes.length)).toEqual(elf.blobs.map((blob) => blob.bytes.length));
    expect(Buffer.compare(macho.blobs[2].bytes, elf.blobs[2].bytes)).toBe(0);
    expect(macho.buildId).toMatch(/^[0-9a-f]{32}$/);
    expect(macho.buildId).toBe(elf.buildId);
  });

  test("keeps Mach-O's load commands", () => {
    expect(first("darwin").binary).toMatchObject({
      name: "sass.native",
      libraries: ["/usr/lib/libSystem.B.dylib"],
      buildId: "d92279e150d2dd4093581e62a276cf32",
      apple: { platform: "macos", minOS: "10.15", sdk: "10.15", signed: true, encryptable: false },
    });
  });

  test("is read for each slice of a universal file", () => {
    const { universal, snapshots } = readSnapshotFile(files.universal);
    expect([universal, ...snapshots.map(({ cpu }) => cpu)]).toEqual([true, "x64", "arm64"]);
  });

  test("is found through a macOS framework's links", async () => {
    const framework = join(tempDir({ "App.framework/Versions/A/App": files.darwin }), "App.framework");
    symlinkSync("A", join(framework, "Versions/Current"));
    symlinkSync("Versions/Current/App", join(framework, "App"));
    expect((await loadSnapshotFile(`${framework}/`)).snapshots[0].cpu).toBe("arm64");
  });

  test("can still be examined when its header is damaged", () => {
    const { offset } = first("macho").blobs[2];
    const [binary] = readBinaries(edited("macho", (bytes) => bytes.fill(0xff, offset, offset + 12)));
    const { blobs, missing } = findBlobs(binary);
    expect(missing).toEqual([]);
    expect(readHeader(blobs[2].bytes)).toMatchObject({ magic: 0xffffffff, hash: first("macho").header.hash });
    expect(readHeader(blobs[2].bytes.subarray(0, 60))).toMatchObject({ kind: 3, features: undefined });
  });
});

describe("a file's parts", () => {
  test.each(["elf", "macho", "elf32", "darwin", "universal", "linuxExe", "windowsExe", "macExe"])(
    "add up for %s, with next to nothing unexplained",
    (name) => {
      const file = readSnapshotFile(files[name]);
      const parts = Object.fromEntries(fileParts(file).map(({ name, bytes }) => [name, bytes]));
      expect(Object.values(parts).reduce((sum, bytes) => sum + bytes)).toBe(files[name].length);
      const blobs = file.snapshots.flatMap(({ blobs }) => blobs);
      expect(parts.data + parts.instructions).toBe(blobs.reduce((sum, { bytes }) => sum + bytes.length, 0));
      expect(parts.other ?? 0).toBeLessThan(name.endsWith("Exe") ? 4096 : 1);
    },
  );

  test("include what the data would deflate to", async () => {
    const { inflatedSize, deflatedSize } = await estimateCompression(readSnapshotFile(files.darwin));
    expect(inflatedSize).toBe(1_574_688);
    expect(deflatedSize / inflatedSize).toBeCloseTo(0.46, 1);
  });
});

describe("bad input", () => {
  const atData = (name: string) => first(name).blobs.findLast((blob) => blob.kind === "data").offset;

  test.each<[string, () => Uint8Array, string, RegExp]>([
    ["nothing", () => new Uint8Array(), "not-a-binary", /is empty/],
    ["text", () => Buffer.from("void main() {}"), "not-a-binary", /not an ELF/],
    ["a kernel file", () => readFileSync(join(dir, "main.dill")), "not-a-binary", /a kernel file/],
    ["an APK", () => Buffer.from("PK\x03\x04...."), "not-a-binary", /a zip archive/],
    ["a Java class", () => Buffer.from("cafebabe00000041", "hex"), "not-a-binary", /not an ELF/],
    ["a program without Dart", () => readFileSync(process.execPath), "not-a-snapshot", /no Dart snapshot/],
    ["half an ELF file", () => files.elf.subarray(0, 400_000), "binary-truncated", /section table ends at/],
    [
      "half a Mach-O file",
      () => files.macho.subarray(0, 400_000),
      "binary-truncated",
      /__TEXT,__const ends at/,
    ],
    ["half a universal file", () => files.universal.subarray(0, 2e6), "binary-truncated", /a slice ends at/],
    [
      "a big-endian file",
      () => edited("elf", (bytes) => bytes.writeUInt8(2, 5)),
      "binary-unsupported",
      /big-endian/,
    ],
    [
      "endless commands",
      () => edited("macho", (bytes) => bytes.writeInt32LE(-1, 16)),
      "binary-corrupt",
      /limit/,
    ],
    [
      "an empty command",
      () => edited("macho", (bytes) => bytes.writeInt32LE(0, 36)),
      "binary-corrupt",
      /size of 0/,
    ],
    [
      "thousands of exports with one long name",
      () =>
        edited("darwin", (bytes) => {
          const { sections } = first("darwin").binary;
          const [symbols, names] = ["symbol table", "string table"].map((table) =>
            sections.find(({ name }) => name === table),
          );
          bytes.fill(
            Buffer.from("000000000f0100000000000000000000", "hex"),
            symbols.offset,
            symbols.offset + symbols.size,
          );
          bytes.fill("x", names.offset, names.offset + names.size);
        }),
      "binary-corrupt",
      /names overlap/,
    ],
    [
      "a wrong magic number",
      () => edited("elf", (bytes) => bytes.writeUInt32LE(0, atData("elf"))),
      "snapshot-damaged",
      /_kDartIsolateSnapshotData does not start with/,
    ],
    [
      "a false length",
      () => edited("darwin", (bytes) => bytes.writeUInt32LE(1e9, atData("darwin") + 4)),
      "snapshot-damaged",
      /_kDartSnapshotData claims more/,
    ],
    [
      "a lost symbol",
      () => edited("elf", (bytes) => bytes.write("x", bytes.indexOf("_kDartVmSnapshotData"))),
      "snapshot-damaged",
      /does not export _kDartVmSnapshotData/,
    ],
  ])("such as %s is named", async (_, bytes, code, message) => {
    const expected = { code, message: expect.stringMatching(message), hint: expect.any(String), exitCode: 1 };
    expect(await refusal(() => readSnapshotFile(bytes()))).toMatchObject(expected);
  });

  test("on disk is named with its path", async () => {
    mkdirSync(join(dir, "Empty.framework"));
    const load = (name: string) => refusal(() => loadSnapshotFile(join(dir, name)));
    expect(await load("main.dart")).toMatchObject({ location: { file: join(dir, "main.dart") } });
    expect((await load("absent")).message).toMatch(/absent: there is no such file/);
    expect((await load(".")).message).toMatch(/it is a folder/);
    expect((await load("Empty.framework")).message).toMatch(/no binary named Empty/);
    mkdirSync(join(dir, "App.xcframework"));
    expect((await load("App.xcframework")).hint).toContain("ios-arm64/App.framework");
  });

  test.each(["elf", "macho", "elf32", "universal", "windowsExe"])(
    "made by mutating %s is read or refused",
    (name) => {
      const { changes, apply } = mutationsOf(files[name]);
      const outcomes = new Set();
      fc.assert(
        fc.property(changes, (change) => {
          const bytes = apply(change);
          try {
            const parts = fileParts(readSnapshotFile(bytes));
            expect(parts.reduce((sum, part) => sum + part.bytes, 0)).toBe(bytes.length);
            outcomes.add("read");
          } catch (error) {
            if (!(error instanceof BuildError)) throw error;
            outcomes.add(error.code);
          }
        }),
        { seed: 4, numRuns: 400 },
      );
      expect([...outcomes]).toEqual(expect.arrayContaining(["read", "binary-truncated"]));
    },
  );
});
