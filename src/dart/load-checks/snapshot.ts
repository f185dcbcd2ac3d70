import {
  type Binary,
  type Blob,
  type Blobs,
  type Layout,
  readHeader,
  SNAPSHOT_MAGIC,
} from "../../snapshot/index.ts";
import { type Check, failed, passed, printable, unchecked } from "./check.ts";
import { checkFeatures, checkMachine } from "./features.ts";
import { jitParts } from "./file-kind.ts";
import type { Runtime } from "./runtime.ts";

/** The VM's `Snapshot::Kind`, by number. Dart 3.13 dropped one along with two of the symbols. */
const KINDS: Record<Layout, readonly string[]> = {
  "four-symbol": ["full", "core", "JIT", "AOT"],
  "two-symbol": ["full", "JIT", "AOT", "module"],
};
const DART_OF: Record<Layout, string> = {
  "four-symbol": "Dart 3.12 or earlier",
  "two-symbol": "Dart 3.13 or later",
};
const ALIGNMENT = 64;
const SAME_SDK =
  "They come from different SDKs, as happens after an upgrade or when a prebuilt file is reused. Build the app again with the SDK that the runtime came with.";

export function damaged(name: string, what: string): Check {
  return failed(name, {
    code: "load-damaged",
    message: `The snapshot is damaged: ${what}.`,
    hint: "Build or copy it again, and check any tool that edits it afterwards.",
  });
}

export interface AotLibrary extends Blobs {
  readonly binary: Binary;
  readonly inExecutable: boolean;
}

/** The tests of the VM's initialisation, in its order. */
export function checkAotSnapshot(library: AotLibrary, runtime: Runtime): Check[] {
  if (runtime.compiler === "jit") return [wrongRuntime("an AOT snapshot", runtime)];
  const { binary, blobs, layout } = library;
  if (runtime.cpu && binary.cpu !== runtime.cpu) return [checkMachine("cpu", binary.cpu, runtime)];
  const data = blobs.filter(({ kind }) => kind === "data");
  return [
    checkLoader(library, runtime),
    checkSymbols(library, runtime),
    checkAlignment(blobs),
    ...worstOfEach(data.flatMap(({ symbol, bytes }) => checkHeader(symbol, bytes, "AOT", layout, runtime))),
  ];
}

export function checkJitSnapshot(bytes: Buffer, runtime: Runtime): Check[] {
  if (runtime.compiler === "aot") return [wrongRuntime("a JIT snapshot", runtime)];
  const parts = jitParts(bytes);
  if (!parts) return [damaged("header", "the file is shorter than its header says")];
  // The kind is all that tells the two numberings apart here, and another SDK's snapshot fails on its version.
  const layout = readHeader(parts.data).kind === 1 ? "two-symbol" : "four-symbol";
  const sameSdk = runtime.hashes?.includes(readHeader(parts.data).hash ?? "");
  return checkHeader("its data", parts.data, "JIT", (sameSdk && runtime.layout) || layout, runtime);
}

export function wrongRuntime(what: string, runtime: Runtime): Check {
  const aot = runtime.compiler === "aot";
  return failed("kind", {
    code: "load-kind",
    message: `The file is ${what}, and ${runtime.name} is ${aot ? "a precompiled runtime, which needs an AOT snapshot" : "a JIT runtime, which cannot run one"}.`,
    hint: aot
      ? 'Run it with "dart" or a debug engine, or make a release build for this runtime.'
      : 'Run it with "dartaotruntime" or a release engine, or make a debug build for this runtime.',
  });
}

function checkLoader({ binary, compression, inExecutable }: AotLibrary, runtime: Runtime): Check {
  const { os, embedder, name } = runtime;
  const described = `${compression ? "compressed " : ""}${binary.format === "macho" ? "Mach-O" : "ELF"}`;
  if (!os || !embedder) return unchecked("loader", `${described}; the runtime's loader is not known`);
  const native = os === "ios" || os === "macos" ? "macho" : os === "windows" ? "pe" : "elf";
  // Flutter's phone and Mac engines ask the system. Dart's own loader reads ELF and, outside Flutter, Mach-O.
  const usesSystem =
    embedder === "flutter" ? os !== "linux" && os !== "windows" : binary.format === native && !inExecutable;
  const wanted = usesSystem ? native : embedder === "flutter" ? "elf" : binary.format;
  if (binary.format !== wanted) {
    return failed("loader", {
      code: "load-container",
      message: `The library is ${described}, and ${name} loads only ${wanted === "elf" ? "ELF" : "Mach-O"} on ${os}.`,
      hint: `Build it with a --target for ${os}.`,
    });
  }
  if (!compression || usesSystem)
    return passed("loader", `${described}, mapped by ${usesSystem ? "the system" : "Dart's own loader"}`);
  return failed("loader", {
    code: "load-compressed",
    message: `The library is compressed, and ${name} would map it with Dart's own loader, which never inflates it.`,
    hint: "Use the library without compression here.",
  });
}

function checkSymbols({ layout, missing, blobs }: AotLibrary, runtime: Runtime): Check {
  if (runtime.layout && runtime.layout !== layout) {
    return failed("symbols", {
      code: "load-version",
      message: `The snapshot has the symbols of ${DART_OF[layout]}, and ${runtime.name} looks for those of ${DART_OF[runtime.layout]}.`,
      hint: SAME_SDK,
    });
  }
  const absent = [...missing, ...blobs.filter(({ bytes }) => bytes.length === 0).map(({ symbol }) => symbol)];
  if (absent.length === 0) return passed("symbols", `data and instructions, ${layout}`);
  return failed("symbols", {
    code: "load-symbol-missing",
    message: `The VM looks up ${absent.join(" and ")}, which the library does not have.`,
    hint: "Pass the app's main library, not a deferred unit or a file of debug symbols. If a tool strips or relinks it, keep the _kDart symbols exported.",
  });
}

function checkAlignment(blobs: readonly Blob[]): Check {
  const off = blobs.find(({ address }) => address % ALIGNMENT !== 0);
  if (!off) return passed("alignment", `${ALIGNMENT} bytes`);
  return failed("alignment", {
    code: "load-misaligned",
    message: `${off.symbol} is at 0x${off.address.toString(16)}, and the VM needs a multiple of ${ALIGNMENT}.`,
    hint: `The library was relinked without its alignment. Put ".balign ${ALIGNMENT}" before each snapshot symbol.`,
  });
}

function checkHeader(
  blob: string,
  bytes: Uint8Array,
  wanted: "AOT" | "JIT",
  layout: Layout,
  runtime: Runtime,
): Check[] {
  const { magic, length = 0, kind = -1, hash, features } = readHeader(bytes);
  if (magic !== SNAPSHOT_MAGIC) {
    const found = magic === undefined ? "nothing" : `0x${magic.toString(16)}`;
    return [
      damaged("header", `${blob} starts with ${found}, and the VM wants 0x${SNAPSHOT_MAGIC.toString(16)}`),
    ];
  }
  if (hash === undefined || features === undefined)
    return [damaged("header", `the header of ${blob} has no end`)];
  if (!endsWithImage(bytes, length))
    return [
      damaged(
        "header",
        `${blob} claims ${length} bytes of objects, which does not fit its ${bytes.length} bytes`,
      ),
    ];

  const version = checkVersion(hash, runtime);
  // Another version spells its features differently, so comparing them would only add noise.
  const details = version.status === "failed" ? [] : checkFeatures(features, runtime);
  return [
    passed("header", "magic number and length"),
    checkKind(blob, KINDS[layout][kind] ?? `number ${kind}`, wanted),
    version,
    ...details,
  ];
}

/** After the objects comes an image that is used in place. It starts with its size, and only padding follows it. */
function endsWithImage(bytes: Uint8Array, length: number): boolean {
  const imageAt = Math.ceil(length / ALIGNMENT) * ALIGNMENT;
  if (imageAt <= 0 || imageAt + 4 > bytes.length) return false;
  const end = imageAt + new DataView(bytes.buffer, bytes.byteOffset).getUint32(imageAt, true);
  return end > imageAt && end <= bytes.length && !bytes.subarray(end).some(Boolean);
}

function checkKind(blob: string, kind: string, wanted: string): Check {
  if (kind === wanted) return passed("kind", kind);
  return failed("kind", {
    code: "load-kind",
    message: `The kind of ${blob} is "${kind}", and the VM needs "${wanted}" in this file.`,
    hint: "gen_snapshot was run with another --snapshot_kind, or the file was edited. Build it again.",
  });
}

function checkVersion(hash: string, { hashes = [], name }: Runtime): Check {
  if (hashes.length === 0) return unchecked("version", `${printable(hash)}; the runtime's is not known`);
  if (hashes.includes(hash)) return passed("version", hash);
  const expected = hashes.length === 1 ? hashes[0] : `another (it mentions ${hashes.slice(0, 4).join(", ")})`;
  return failed("version", {
    code: "load-version",
    message: `Wrong snapshot version: the snapshot has ${printable(hash)}, and ${name} expects ${expected}.`,
    hint: SAME_SDK,
  });
}

/** Up to Dart 3.12 there are two data blobs, and each has a header. */
function worstOfEach(checks: readonly Check[]): Check[] {
  const worst = new Map<string, Check>();
  for (const check of checks) if (worst.get(check.name)?.status !== "failed") worst.set(check.name, check);
  return [...worst.values()];
}
