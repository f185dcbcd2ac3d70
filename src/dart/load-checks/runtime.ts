import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Binary, binaryPath, type Layout, readBinaries } from "../../snapshot/index.ts";
import { fileKind } from "./file-kind.ts";

/** What a Dart VM asks of the programs that it loads. A fact that could not be read is absent. */
export type Runtime = {
  /** For messages, such as `dartaotruntime (Dart 3.12.1)`. */
  readonly name: string;
  readonly compiler?: "aot" | "jit";
  readonly embedder?: "dart" | "flutter";
  readonly cpu?: string;
  readonly os?: string;
  /** The first word of its features. `release` is what Flutter calls profile. */
  readonly mode?: "product" | "release";
  readonly layout?: Layout;
  /** Every string in it that looks like a snapshot version. One of them is. */
  readonly hashes?: readonly string[];
  /** The words that it can put in its features, such as `no-asan`. */
  readonly words?: readonly string[];
  readonly kernel?: { readonly formatVersion: number; readonly sdkHash: string };
  readonly loadsBytecode?: boolean;
};

const VERSION = /(\d+\.\d+\.\d+\S*) \([^\0]{1,80}\) on "([a-z]+)_(\w+)"$/;
const KERNEL_MAGIC = Buffer.from("90abcdef0000", "hex");
const SNAPSHOT_MAGIC = Buffer.from("f5f5dcdc", "hex");

/** The file that holds the VM. Since Dart 3.10, `dart` only starts the `dartvm` beside it. */
export async function runtimeFile(path: string): Promise<string> {
  const file = await binaryPath(path);
  const vm = join(dirname(file), basename(file).replace(/^dart(?=(\.exe)?$)/, "dartvm"));
  return statSync(vm, { throwIfNoEntry: false })?.isFile() ? vm : file;
}

/** Reads a VM without running it: one for each CPU in the file. A platform kernel stands for the VM that it came with. */
export async function readRuntimes(file: string, name: string = basename(file)): Promise<Runtime[]> {
  const bytes = readFileSync(file);
  const kind = fileKind(bytes);
  if (kind === "kernel") return [{ name, compiler: "jit", kernel: kernelHeaderAt(bytes, 0) }];
  if (kind !== "zip") return readBinaries(bytes).map((binary) => describeRuntime(binary, name));
  const runtimes: Runtime[] = [];
  for await (const engine of (await import("./engine-archive.ts")).enginesIn(bytes))
    runtimes.push(
      ...readBinaries(engine).map((binary) => describeRuntime(binary, `libflutter.so in ${name}`)),
    );
  return runtimes;
}

/** All of this is in the VM's constant data, since it has to compare or print it. */
export function describeRuntime(binary: Binary, fileName: string): Runtime {
  const data = constantData(binary);
  const has = (text: string): boolean => data.some((part) => part.includes(text, 0, "latin1"));
  const [, version, os] = data
    .flatMap((part) => stringsWith(part, ') on "'))
    .flatMap((text) => VERSION.exec(text) ?? []);
  if (!version || !has(" snapshot version, expected ")) return { name: fileName };

  const compiler = has("Can't load Kernel binary") ? "jit" : "aot";
  const strings = data.flatMap(shortStrings);
  return {
    name: `${fileName} (Dart ${version})`,
    compiler,
    // Tools that only name dart:ui, such as the compiler inside `dart`, have no channels.
    embedder: has("flutter/lifecycle") || has("flutter/platform") ? "flutter" : "dart",
    cpu: binary.cpu,
    os,
    // A product VM is built without the service protocol.
    mode: has("getAllocationProfile") ? "release" : "product",
    layout: has("kDartIsolateSnapshotData")
      ? "four-symbol"
      : has("kDartSnapshotData")
        ? "two-symbol"
        : undefined,
    hashes: [...new Set([...data.flatMap(coreSnapshotHashes), ...strings.filter(looksLikeHash)])],
    words: featureWords(strings),
    kernel: compiler === "jit" ? data.flatMap(embeddedKernels)[0] : undefined,
    loadsBytecode: !has("dynamic modules are disabled") && has("Dart_LoadScriptFromBytecode"),
  };
}

function constantData({ bytes, sections }: Binary): Buffer[] {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return sections
    .filter(({ name }) => /^(\.rodata|\.rdata|__TEXT,__(cstring|const))$/.test(name))
    .map(({ offset, fileSize }) => file.subarray(offset, offset + fileSize));
}

function* positionsOf(data: Buffer, needle: Buffer | string): Generator<number> {
  for (let at = data.indexOf(needle); at >= 0; at = data.indexOf(needle, at + 1)) yield at;
}

function stringsWith(data: Buffer, needle: string): string[] {
  return [...positionsOf(data, needle)].map(
    (at) => data.toString("latin1", Math.max(0, at - 120), at + 40).match(/([^\0]*\) on "[^\0]*)/)?.[1] ?? "",
  );
}

/** The linker stores a string that ends another only once, so a feature may be the last word of a sentence. */
function shortStrings(data: Buffer): string[] {
  return data.toString("latin1").match(/(?: [a-z][a-z_-]{2,40}|(?<![\da-f])[\da-f]{32})(?=\0)/g) ?? [];
}

function looksLikeHash(text: string): boolean {
  return !text.startsWith(" ") && new Set(text).size > 6 && !text.includes("0123456789");
}

function featureWords(strings: readonly string[]): string[] {
  const words = new Set(strings.filter((text) => text.startsWith(" ")).map((text) => text.slice(1)));
  return [...words].filter((word) => /[_-]|^[amt]san$/.test(word) || words.has(`no-${word}`));
}

function coreSnapshotHashes(data: Buffer): string[] {
  return [...positionsOf(data, SNAPSHOT_MAGIC)]
    .map((at) => data.toString("latin1", at + 20, at + 52))
    .filter((text) => /^[\da-f]{32}$/.test(text));
}

/** A JIT VM carries the platform libraries, in the only format that it reads. */
function embeddedKernels(data: Buffer): NonNullable<Runtime["kernel"]>[] {
  return [...positionsOf(data, KERNEL_MAGIC)].flatMap((at) => kernelHeaderAt(data, at) ?? []);
}

function kernelHeaderAt(data: Buffer, at: number): Runtime["kernel"] {
  const sdkHash = data.toString("latin1", at + 8, at + 18);
  return /^[\da-f]{10}$/.test(sdkHash) ? { formatVersion: data.readUInt32BE(at + 4), sdkHash } : undefined;
}
