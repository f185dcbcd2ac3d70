import {
  type Binary,
  embeddedLibrary,
  findBlobs,
  readBinaries,
  readSnapshotFile,
} from "../../snapshot/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type Check, failed, passed, unchecked } from "./check.ts";
import { fileKind } from "./file-kind.ts";
import { describeRuntime, type Runtime } from "./runtime.ts";
import { checkAotSnapshot, checkJitSnapshot, wrongRuntime } from "./snapshot.ts";

export interface LoadSetting {
  /** One for each CPU. If none is for the file's CPU, the first is held against it. */
  readonly runtimes: readonly Runtime[];
  /** What is known of the runtime where it does not say, or there is none. */
  readonly assumed?: Runtime;
  /** The runtime's platform libraries, to look up what a kernel uses of them. */
  readonly platform?: () => Uint8Array;
}

const NO_RUNTIME: Runtime = { name: "the runtime" };

/** Makes the VM's load checks on any output. It throws for a file that is no Dart program at all. */
export async function checkFile(bytes: Buffer, setting: LoadSetting): Promise<Check[]> {
  const runtime = runtimeFor(setting.assumed?.cpu, setting);
  switch (fileKind(bytes)) {
    case "kernel":
      if (runtime.compiler === "aot") return [wrongRuntime("a kernel file", runtime)];
      return (await import("./kernel.ts")).checkKernel(bytes, runtime, setting.platform);
    case "jit":
      return checkJitSnapshot(bytes, runtime);
    case "bytecode":
      return [checkBytecode(runtime)];
    default:
      return checkBinaries(readBinaries(bytes), setting);
  }
}

function runtimeFor(cpu: string | undefined, { runtimes, assumed = NO_RUNTIME }: LoadSetting): Runtime {
  const runtime = runtimes.find((candidate) => candidate.cpu === cpu) ?? runtimes[0];
  if (!runtime?.compiler) return assumed;
  return {
    ...assumed,
    ...Object.fromEntries(Object.entries(runtime).filter(([, fact]) => fact !== undefined)),
  };
}

/** Of a universal file, the system picks the slice for the runtime's CPU. */
function checkBinaries(all: readonly Binary[], setting: LoadSetting): Check[] {
  const cpus = setting.assumed?.cpu ? [setting.assumed.cpu] : setting.runtimes.map(({ cpu }) => cpu);
  const chosen = all.filter(({ cpu }) => cpus.includes(cpu));
  return (chosen.length > 0 ? chosen : all).flatMap((binary) =>
    checkBinary(binary, setting).map((check) => (all.length > 1 ? { ...check, cpu: binary.cpu } : check)),
  );
}

function checkBinary(outer: Binary, setting: LoadSetting): Check[] {
  const embedded = embeddedLibrary(outer);
  const binary = embedded ?? outer;
  const blobs = binary.apple?.encrypted ? undefined : findBlobs(binary);
  // The strict reader says best what else the file is.
  if (!blobs) readSnapshotFile(outer.bytes);
  if (!blobs) throw new BuildError({ code: "not-a-snapshot", message: "The file holds no Dart snapshot." });
  // An executable brings its own runtime.
  const runtimes =
    embedded && setting.runtimes.length === 0
      ? [describeRuntime(outer, "the executable's runtime")]
      : setting.runtimes;
  return checkAotSnapshot(
    { ...blobs, binary, inExecutable: embedded !== undefined },
    runtimeFor(binary.cpu, { ...setting, runtimes }),
  );
}

function checkBytecode(runtime: Runtime): Check {
  if (runtime.loadsBytecode === undefined)
    return unchecked("kind", "a bytecode module, which only a VM with dynamic modules loads");
  if (runtime.loadsBytecode) return passed("kind", "a bytecode module");
  return failed("kind", {
    code: "load-kind",
    message: `The file is a bytecode module, and ${runtime.name} was built without dynamic modules.`,
    hint: "No released SDK or engine has them. Build the VM with --dart-dynamic-modules, or use another format.",
  });
}
