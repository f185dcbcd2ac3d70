import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect } from "vitest";
import { problemsOf } from "../../src/dart/load-checks/check.ts";
import { checkFile } from "../../src/dart/load-checks/index.ts";
import { readRuntimes, runtimeFile } from "../../src/dart/load-checks/runtime.ts";
import { findBlobs, readBinaries } from "../../src/snapshot/index.ts";
import { tempDir } from "../support/files.ts";

const dir = tempDir();
const runtimes = new Map<string, ReturnType<typeof readRuntimes>>();
let count = 0;

export async function checksOf(bytes: Buffer, runtime: string, platform?: string) {
  if (!runtimes.has(runtime)) runtimes.set(runtime, readRuntimes(await runtimeFile(runtime)));
  return checkFile(bytes, {
    runtimes: await runtimes.get(runtime),
    platform: platform ? () => readFileSync(platform) : undefined,
  });
}

export function written(bytes: Uint8Array) {
  const path = join(dir, `program-${count++}`);
  writeFileSync(path, bytes);
  return path;
}

export interface Trial {
  /** Goes before the runtime, as an emulator does. */
  launcher?: string[];
  args?: string[];
  platform?: string;
}

/** Whether the real runtime runs the program, what it said, and the codes that our checks give. */
export async function verdicts(
  bytes: Buffer,
  runtime: string,
  { launcher = [], args = [], platform }: Trial = {},
) {
  const [command, ...rest] = [...launcher, runtime, written(bytes), ...args];
  const real = await execa(command, rest, { reject: false, all: true, cwd: dir, timeout: 120_000 });
  const codes = problemsOf(await checksOf(bytes, runtime, platform)).map(({ code }) => code);
  return { runs: real.exitCode === 0, said: real.all, codes };
}

export function edited(bytes: Buffer, edit: (copy: Buffer) => unknown) {
  const copy = Buffer.from(bytes);
  edit(copy);
  return copy;
}

/** Where each data blob starts in a library's file. */
export const dataOffsets = (bytes: Buffer) =>
  findBlobs(readBinaries(bytes)[0])
    .blobs.filter(({ kind }) => kind === "data")
    .map(({ offset }) => offset);

/** Replaces a word of the features. The objects follow the features at once, so they move, within the blob's padding. */
const word = (from: RegExp, to: string) => (header: Buffer) => {
  const end = header.indexOf(0, 52);
  const before = header.toString("latin1", 52, end);
  const after = before.replace(from, to);
  if (after === before) throw new Error(`${from} is not in ${before}`);
  const length = Number(header.readBigInt64LE(4)) + 4;
  const growth = after.length - before.length;
  header.copyWithin(end + growth, end, length - Math.max(0, growth));
  header.write(after, 52, "latin1");
};

/** Each is given the bytes from a snapshot header on. The code is what we must say; none means that it still runs. */
export const HEADER_MUTATIONS: [name: string, edit: (header: Buffer) => unknown, code?: string][] = [
  ["nothing", () => undefined],
  ["the magic number", (header) => header.writeUInt32LE(0xdcdcf5f4, 0), "load-damaged"],
  ["a huge length", (header) => header.writeBigInt64LE(1n << 40n, 4), "load-damaged"],
  ["a length of zero", (header) => header.writeBigInt64LE(0n, 4), "load-damaged"],
  [
    "the length, by a little",
    (header) => header.writeBigInt64LE(header.readBigInt64LE(4) - 4096n, 4),
    "load-damaged",
  ],
  ["the kind, to full", (header) => header.writeBigInt64LE(0n, 12), "load-kind"],
  ["one digit of the hash", (header) => header.write(header[20] === 0x31 ? "2" : "1", 20), "load-version"],
  ["the hash, to zeros", (header) => header.fill("0", 20, 52), "load-version"],
  ["the mode", word(/^\w+/, "debug"), "load-mode"],
  ["the CPU", word(/ (x64|arm64|arm) /, " ia32 "), "load-cpu"],
  ["the system", word(/ linux/, " macos"), "load-os"],
  ["pointer compression", word(/no-compressed/, "compressed"), "load-features"],
  ["a sanitizer", word(/no-tsan/, "tsan"), "load-features"],
  ["a flag that is off by default", word(/no-shared_data/, "shared_data"), "load-features"],
  ["a word, to nonsense", word(/no-msan/, "no-xxxx"), "load-features"],
  ["a word, to nothing", word(/ no-asan/, ""), "load-features"],
  ["the end of the features", (header) => header.writeUInt8(0, header.indexOf(0, 52) - 23), "load-features"],
];

const FEATURES_REFUSED = /not compatible with the current VM/;
const VM_WORDS = {
  "load-version": /Wrong .*version|Failed to resolve symbol/,
  "load-mode": FEATURES_REFUSED,
  "load-os": FEATURES_REFUSED,
  "load-cpu": /not compatible with the current VM|not an AOT snapshot/,
  "load-features": FEATURES_REFUSED,
  "load-misaligned": /misaligned/,
  "load-source-conflict": /source entries that do not agree/,
};

/** Our verdict is the real runtime's and, where that says why, for the same reason. */
export function expectAgreement({ runs, codes, said }, code?: string) {
  expect({ runs, codes }, said).toEqual({ runs: !code, codes: code ? [code] : [] });
  expect(said).toMatch(VM_WORDS[code] ?? /^/);
}
