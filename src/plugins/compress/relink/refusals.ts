import { asBuffer, type CompressionKind, type Snapshot, type SnapshotFile } from "../../../snapshot/index.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";

export const BUILD_ID_SYMBOL = "_kDartSnapshotBuildId";

/** What linkers and C runtimes add to any library. Nothing in a snapshot depends on them. */
const INCIDENTAL_SYMBOL =
  /^(_init|_fini|_edata|_?_end_?_?|_?_bss_(start|end)_?_?|dyld_stub_binder|__cxa_(finalize|atexit)|__register_atfork|__aeabi_unwind_cpp_pr0)$/;

export function cannotRelink(why: string): BuildError {
  return new BuildError({
    code: "compress-unsupported",
    message: `The library cannot be compressed: ${why}.`,
    hint: "Compress the library as gen_snapshot or Flutter made it.",
  });
}

/** The data is inflated by an initializer, and Dart's own loader, unlike the system's, runs none. */
export function checkLoader({ runtime, format, os }: Snapshot): void {
  if (runtime) {
    throw noInitializers(
      "An executable from `dart compile exe`",
      "Build with `--format aot`, and run the result with dartaotruntime.",
    );
  }
  const native = format === "elf" ? ["linux", "android"] : ["ios", "macos"];
  if (os === undefined) throw cannotRelink("its snapshot does not say which system it is for");
  if (!native.includes(os)) {
    throw noInitializers(
      `${format === "elf" ? "An ELF" : "A Mach-O"} snapshot for ${os}`,
      "Compression works for ELF on Android and Linux, and for Mach-O on iOS and macOS.",
    );
  }
}

/** Only the libraries inside a Linux snapshot tell whether dartaotruntime or Flutter's engine will load it. */
export function checkNotFlutterLinux({ os, blobs }: Snapshot): void {
  if (
    os === "linux" &&
    blobs.some(({ kind, bytes }) => kind === "data" && asBuffer(bytes).includes("dart:ui"))
  ) {
    throw noInitializers(
      "This snapshot names dart:ui, and a Flutter app for Linux",
      "Leave it uncompressed. If it is a plain Dart program, build it with `dart-build release --compress`.",
    );
  }
}

/** Relinking keeps the snapshot and nothing else, so there must be nothing else to lose. */
export function checkOnlySnapshot({ binary, blobs }: Snapshot): void {
  if (binary.type !== "library") throw cannotRelink("it is not a shared library");
  const own = [BUILD_ID_SYMBOL, ...blobs.map((blob) => blob.symbol)];
  const foreign = [...binary.exports.map(({ name }) => name), ...binary.imports].find(
    (name) => !own.includes(name) && !INCIDENTAL_SYMBOL.test(name),
  );
  if (foreign !== undefined) {
    throw cannotRelink(`it has native code beside the snapshot (${JSON.stringify(foreign.slice(0, 80))})`);
  }
}

function noInitializers(subject: string, hint: string): BuildError {
  return new BuildError({
    code: "compress-no-initializers",
    message: `${subject} is loaded by Dart's own loader, which runs no initializers, so compressed data would never be inflated.`,
    hint,
  });
}

export function checkKind({ compression }: Snapshot, wanted: CompressionKind | undefined): void {
  if (!wanted || !compression || compression.kind === wanted) return;
  throw new BuildError({
    code: "compress-other-kind",
    message: `The library already has the compression "${compression.kind}", and that cannot be changed to "${wanted}".`,
    hint: "Start from the uncompressed library.",
  });
}

export function checkUuid(input: SnapshotFile, output: SnapshotFile): void {
  const moved = input.snapshots.find(
    ({ buildId }, index) => buildId !== undefined && buildId !== output.snapshots[index]?.buildId,
  );
  if (!moved) return;
  throw new BuildError({
    code: "compress-new-uuid",
    message: `The ${moved.cpu} code would have to move to make room for the loader, so the library's dSYM would no longer fit.`,
    hint:
      'Build it with "dart-build release --compress", or link it with -headerpad 0x4000. To go on without the dSYM, ' +
      "pass --allow-new-uuid or put allowNewUuid: true in the config. Dart's own stack traces still resolve then.",
  });
}
