import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import type { LinkTarget } from "../../src/dart/linker/index.ts";
import { compressFile } from "../../src/plugins/compress/index.ts";
import { runTool } from "../../src/system/processes/tool.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { type SassPlatform, sass } from "../support/sass.ts";
import { commandOn, type Machine } from "./support/machines.ts";
import { probe } from "./support/probe.ts";
import { dataAt, snapshotAt } from "./support/programs.ts";
import { noise, offsetTable } from "./support/samples.ts";
import { linkSynthetic } from "./support/synthetic.ts";

const dir = tempDir();
const TOOLS = [
  "clang",
  "ld.lld",
  "llvm-objdump",
  "llvm-strip",
  "qemu-aarch64",
  "qemu-arm",
  "prlimit",
  "apt-get",
];

async function compress(input: string, name: string, compression?: "small") {
  await compressFile({ input, output: join(dir, name), compression, allowNewUuid: true }, runTool);
  return join(dir, name);
}

const fromSass = (platform: SassPlatform) => async () => (await sass(platform)).snapshot;
const fromSassData = (os: "ios" | "macos", cpu: "arm64" | "x64") => async () =>
  linkSynthetic(join(dir, `${os}-${cpu}.in`), {
    target: { os, cpu },
    body: dataAt((await sass("linux-x64")).snapshot).bytes.subarray(0, 300_000),
  });

/** A copy with one change to its payload. */
function damaged(subject: Parameters<typeof probe>[0], edit: (payload: Buffer) => void) {
  const bytes = readFileSync(subject.library);
  const section = snapshotAt(subject.library).binary.sections.find((each) =>
    each.name.endsWith("dart_deflated"),
  );
  edit(bytes.subarray(section.offset, section.offset + section.size));
  writeFileSync(`${subject.library}.damaged`, bytes);
  return { ...subject, library: `${subject.library}.damaged` };
}

describe.runIf(has(...TOOLS))("a compressed library", () => {
  describe.each<[string, Machine, () => Promise<string>]>([
    ["linux-x64", "x64", fromSass("linux-x64")],
    ["android-x64", "x64", fromSass("android-x64")],
    ["android-arm64", "arm64", fromSass("android-arm64")],
    ["android-arm", "arm", fromSass("android-arm")],
    ["macos-arm64", "arm64", fromSass("darwin-arm64")],
    ["macos-x64", "x64", fromSassData("macos", "x64")],
    ["ios-arm64", "arm64", fromSassData("ios", "arm64")],
  ])("for %s, when its initializer is run", (name, cpu, original) => {
    let subject: Parameters<typeof probe>[0];
    beforeAll(async () => {
      const input = await original();
      subject = { cpu, library: await compress(input, name), blob: dataAt(input) };
    });

    test("has the original data, also after the VM's madvise", async () => {
      expect(await probe(subject)).toMatchObject({ intact: true, stderr: "" });
    });

    test("would lose the data in plain zero-fill memory", async () => {
      const { data } = await probe({ ...subject, fault: "ignored" });
      expect(data.equals(Buffer.alloc(subject.blob.bytes.length))).toBe(true);
    });

    test("falls back on a file when the system refuses its first choice", async () => {
      expect(await probe({ ...subject, fault: "memory" })).toMatchObject({ intact: true, stderr: "" });
    });

    test("aborts rather than run on memory that would be lost", async () => {
      const { signal, stderr } = await probe({ ...subject, fault: "all" });
      expect([signal, stderr]).toEqual(["SIGABRT", expect.stringContaining("the system refused memory")]);
      expect(stderr.includes("tombstone: ")).toBe(name.startsWith("android"));
    });

    test("aborts if the checksum is wrong", async () => {
      const result = await probe(damaged(subject, (payload) => payload.writeUInt32LE(0, payload.length - 4)));
      expect(result).toMatchObject({ signal: "SIGABRT", stderr: expect.stringContaining("data is corrupt") });
    });

    test("aborts if the recorded size is wrong", async () => {
      const result = await probe(
        damaged(subject, (payload) => payload.writeUInt32LE(payload.readUInt32LE(8) - 1, 8)),
      );
      expect(result).toMatchObject({
        signal: "SIGABRT",
        stderr: expect.stringContaining("its recorded size"),
      });
    });
  });

  describe.each<[LinkTarget["os"], Machine]>([
    ["android", "x64"],
    ["android", "arm64"],
    ["android", "arm"],
    ["macos", "x64"],
    ["ios", "arm64"],
  ])("of the kind small, for %s-%s", (os, cpu) => {
    let subject: Parameters<typeof probe>[0];
    beforeAll(async () => {
      const body = Buffer.concat([Buffer.alloc(200_000, "snapshot"), offsetTable(500), noise(20_000)]);
      const input = await linkSynthetic(join(dir, `small-${os}-${cpu}.in`), { target: { os, cpu }, body });
      subject = { cpu, library: await compress(input, `small-${os}-${cpu}`, "small"), blob: dataAt(input) };
    });

    test("has the original data after the VM's madvise, in memory or in a file", async () => {
      expect(snapshotAt(subject.library).compression).toMatchObject({ kind: "small", version: 2 });
      for (const fault of [undefined, "memory"] as const)
        expect(await probe({ ...subject, fault })).toMatchObject({ intact: true, stderr: "" });
    });

    test.each<[string, (payload: Buffer) => unknown]>([
      ["its stream", (payload) => payload.writeUInt32LE(0, payload.length >> 1)],
      ["its size", (payload) => payload.writeUInt32LE(2 ** 30, 8)],
    ])("aborts if %s is damaged", async (_, edit) => {
      expect(await probe(damaged(subject, edit))).toMatchObject({
        signal: "SIGABRT",
        stderr: expect.stringContaining("data is corrupt"),
      });
    });
  });

  test.each<[Machine, "small"?]>([["x64"], ["arm64"], ["arm"], ["arm64", "small"]])(
    "of Sass compiles a stylesheet on %s %s",
    async (cpu, kind) => {
      const { snapshot, runtime } = await sass(`linux-${cpu}`);
      const stripped = join(dir, `stripped-${cpu}`);
      await execa("llvm-strip", [snapshot, "-o", stripped]);
      const library = await compress(stripped, `sass-${cpu}`, kind);
      const [command, ...args] = await commandOn(cpu, runtime);
      const input = "@use 'sass:math'; $w: 90px; .a { .b & { width: math.div($w, 4); content: 'é中'; } }";
      const { stdout } = await execa(command, [...args, library, "--stdin", "--no-charset"], { input });
      expect(stdout).toBe('.b .a {\n  width: 22.5px;\n  content: "é中";\n}');
      // 32-bit code is longer, which leaves data a smaller share.
      expect(statSync(library).size / statSync(stripped).size).toBeLessThanOrEqual(
        kind ? 0.76 : cpu === "arm" ? 0.83 : 0.8,
      );
    },
  );
});
