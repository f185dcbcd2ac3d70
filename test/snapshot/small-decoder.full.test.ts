import { readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { execa, execaSync } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { decodeSmall, encodeSmall } from "../../src/snapshot/compression/small.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { dataAt } from "./support/programs.ts";
import { noise, offsetTable } from "./support/samples.ts";

type Case = readonly [size: number, stream: Uint8Array];

const program = join(tempDir(), "decode");
const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
const text = readFileSync(join(root, "resources/compress/lzma.h"));

/** "ok" means that the output has the stream's CRC-32. A sanitizer's finding fails the call. */
async function decode(cases: readonly Case[]) {
  const input = Buffer.concat(cases.flatMap(([size, stream]) => [words(size, stream.length), stream]));
  // The leak checker needs ptrace, which containers often forbid.
  const { stdout } = await execa(program, { input, env: { ASAN_OPTIONS: "detect_leaks=0" } });
  return stdout.split("\n");
}

function xz(args: string[], input: Uint8Array) {
  const options = { input, encoding: "buffer", stripFinalNewline: false } as const;
  return Buffer.from(execaSync("xz", args, options).stdout);
}

function byXz(data: Uint8Array, settings: string): Case {
  const stream = xz(["--format=raw", `--lzma1=${settings},lc=3,lp=0,pb=2`], data);
  return [data.length, Buffer.concat([words(crc32(data), 0, 0), stream])];
}

const SAMPLES: Record<string, Buffer> = {
  "one byte": Buffer.from([7]),
  zeros: Buffer.alloc(100_000),
  noise: noise(20_000),
  text,
  "a table": Buffer.concat([noise(4), offsetTable(2000), text]),
  "a table that fills the data": offsetTable(300),
  "rows with high bits": words(1, 2 ** 32 - 1, 2, 5, 3, 2 ** 31 - 1, 4, 2 ** 31, 5, 0),
};

describe.runIf(has("gcc", "xz"))("the decoder of the kind small", () => {
  beforeAll(async () => {
    const sanitize = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
    const source = join(import.meta.dirname, "support/decode.c");
    const include = `-I${join(root, "resources/compress")}`;
    await execa("gcc", ["-O1", "-Wall", "-Werror", ...sanitize, include, source, "-lz", "-o", program]);
  });

  test("reads what xz writes, with each of its match finders", async () => {
    const real = dataAt((await sass("android-arm64")).snapshot).bytes;
    const far = Buffer.concat([noise(1000), Buffer.alloc(5_000_000), noise(1000)]);
    const cases = [
      ...["preset=0", "preset=3,mf=hc4", "preset=6,mf=bt2,nice=8", "preset=6e"].flatMap((settings) =>
        Object.values(SAMPLES).map((data) => byXz(data, settings)),
      ),
      byXz(real, "preset=6"),
      byXz(far, "preset=1,dict=8MiB"),
    ];
    expect(await decode(cases)).toEqual(cases.map(() => "ok"));
  });

  test.each(Object.entries(SAMPLES))(
    "reads what we write of %s, as the snapshot library does",
    async (_, data) => {
      const stream = encodeSmall(data);
      expect(await decode([[data.length, stream]])).toEqual(["ok"]);
      expect(data.equals(decodeSmall(stream, data.length))).toBe(true);
    },
  );

  test("we write LZMA that xz reads, and the same bytes as ever", () => {
    const data = Buffer.concat([noise(3000), Buffer.alloc(3000, "snapshot"), offsetTable(2000)]);
    const stream = Buffer.from(encodeSmall(data));
    const header = Buffer.concat([Buffer.from([0x5d]), words(1 << 23, data.length, 0)]);
    const read = xz(["--format=lzma", "--decompress"], Buffer.concat([header, stream.subarray(12)]));
    expect(read.subarray(0, 6000).equals(data.subarray(0, 6000))).toBe(true);
    expect([
      stream.readUInt32LE(4),
      stream.readUInt32LE(8),
      stream.length,
      crc32(stream),
    ]).toMatchInlineSnapshot(`
      [
        6000,
        2000,
        8067,
        2938898608,
      ]
    `);
    expect(stream.length).toBeLessThan(0.9 * byXz(data, "preset=6")[1].length);
  });

  describe("given damage", () => {
    const data = Buffer.concat([offsetTable(40), text.subarray(0, 1500), Buffer.alloc(400)]);
    const stream = Buffer.from(encodeSmall(data));
    const times = <T>(length: number, make: (index: number) => T) =>
      Array.from({ length }, (_, index) => make(index));
    const edited = (edit: (copy: Buffer) => unknown): Case => {
      const copy = Buffer.from(stream);
      edit(copy);
      return [data.length, copy];
    };
    const flip = (at: number, bit: number) => edited((copy) => copy.writeUInt8(copy[at] ^ (1 << bit), at));
    // The range coder's first byte is padding, and its last few only close the stream.
    const matters = (at: number) => at !== 12 && at < stream.length - 12;

    const DAMAGE: Record<string, Case[]> = {
      "each flipped bit": times(stream.length, (at) =>
        matters(at) ? times(8, (bit) => flip(at, bit)) : [],
      ).flat(),
      "each cut": times(stream.length - 12, (length) => [data.length, stream.subarray(0, length)]),
      "each wrong size": times(data.length + 300, (size): Case => [size, stream]).toSpliced(data.length, 1),
      "a table outside the data": [
        [data.length, 1],
        [data.length + 4, 0],
        [0, 2 ** 29],
        [2 ** 32 - 8, 2],
        [1, 2],
      ].map(([offset, rows]) => edited((copy) => words(offset, rows).copy(copy, 4))),
      noise: times(3000, (seed) => [
        5000,
        Buffer.concat([words(1, 0, 0), noise(1 + (seed % 400), `${seed}`)]),
      ]),
      "a good start, then noise": times(3000, (seed) =>
        edited((copy) => noise(stream.length, `${seed}`).copy(copy, 13 + (seed % (stream.length - 40)))),
      ),
      "one repeated byte": times(256, (byte) => [
        50_000,
        Buffer.concat([words(1, 0, 0), Buffer.alloc(300, byte)]),
      ]),
    };

    test.each(Object.keys(DAMAGE))("refuses %s, and stays inside its buffers", async (name) => {
      const verdicts = await decode(DAMAGE[name]);
      expect([verdicts.length, new Set(verdicts)]).toEqual([DAMAGE[name].length, new Set(["refused"])]);
    });

    test("the snapshot library refuses it too, also with a vast size", () => {
      const cases = Object.values(DAMAGE).flatMap((all) =>
        all.filter((_, index) => all.length < 10 || index % 150 === 0),
      );
      for (const [size, damaged] of [...cases, [2 ** 30, stream] as const])
        expect(() => decodeSmall(damaged, size)).toThrow();
    });
  });
});
