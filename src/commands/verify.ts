import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Check, problemsOf } from "../dart/load-checks/check.ts";
import { fileKind } from "../dart/load-checks/file-kind.ts";
import { checkFile } from "../dart/load-checks/index.ts";
import { readProgramFile } from "../dart/load-checks/program-file.ts";
import { type Runtime, readRuntimes, runtimeFile } from "../dart/load-checks/runtime.ts";
import { type DartSdk, dartSdkAt, findDartSdk } from "../dart/sdk/dart-sdk.ts";
import { embeddedLibrary, findBlobs, parseFeatures, readBinaries, readHeader } from "../snapshot/index.ts";
import { about } from "../snapshot/load.ts";
import {
  BuildError,
  type Diagnostic,
  MissingToolError,
  UsageError,
} from "../system/diagnostics/diagnostic.ts";
import { isFile } from "../system/files/paths.ts";
import { type Cpu, hostOs } from "../system/host.ts";

export type { Check };

export interface VerifyOptions {
  readonly runtime?: string;
  readonly dartSdk?: string;
}

export interface Verification {
  /** The runtime's file, and what to call the VM in it. */
  readonly runtime: string | undefined;
  readonly runtimeName: string | undefined;
  readonly checks: readonly Check[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Makes the VM's load checks on a file that was built anywhere. */
export async function verifyFile(input: string, options: VerifyOptions): Promise<Verification> {
  const { path, bytes } = await readProgramFile(input);
  const given = options.runtime ?? (await about(input, async () => defaultRuntime(bytes, options.dartSdk)));
  const runtime = given === undefined ? undefined : await runtimeFile(given);
  const runtimes = runtime === undefined ? [] : await loadRuntimes(runtime);
  const checks = await about(input, () =>
    checkFile(bytes, { runtimes, platform: runtime === undefined ? undefined : platformOf(runtime) }),
  );

  const diagnostics = problemsOf(checks).map(
    (problem): Diagnostic => ({ ...problem, severity: "error", location: { file: path } }),
  );
  return { runtime, runtimeName: runtimes[0]?.name, checks, diagnostics };
}

async function loadRuntimes(path: string): Promise<Runtime[]> {
  const refusal = (why = ""): UsageError =>
    new UsageError({
      code: "runtime-unreadable",
      message: `${path} holds no Dart VM. ${why}`.trimEnd(),
      hint: "Pass dartaotruntime, the dart in an SDK's bin folder, Flutter.framework, libflutter.so, or a jar or APK that holds it.",
    });
  const runtimes = await readRuntimes(path).catch((error: unknown) => {
    throw error instanceof BuildError ? refusal(error.message) : error;
  });
  if (!runtimes.some(({ compiler }) => compiler)) throw refusal();
  return runtimes;
}

/** The Dart SDK's, for a file that is meant for it. An executable has its own, and a Flutter app's is not the SDK's. */
function defaultRuntime(bytes: Buffer, dartSdk: string | undefined): string | undefined {
  const kind = fileKind(bytes);
  if (kind === "kernel" && bytes.includes("package:flutter/")) return undefined;
  const explicit = dartSdk ?? (process.env.DART_SDK || undefined);
  let sdk: DartSdk;
  try {
    sdk = findDartSdk(explicit, process.env).sdk;
  } catch (error) {
    if (explicit === undefined && error instanceof MissingToolError) return undefined;
    throw error;
  }
  if (kind !== "binary") return sdk.dart.command;
  return isHostLibrary(bytes, sdk.cpu) ? sdk.runtime : undefined;
}

function isHostLibrary(bytes: Buffer, cpu: Cpu): boolean {
  return readBinaries(bytes).some((binary) => {
    if (binary.cpu !== cpu || embeddedLibrary(binary) || binary.name?.endsWith("App.framework/App"))
      return false;
    const data = findBlobs(binary)?.blobs.find(({ kind }) => kind === "data");
    return (parseFeatures((data && readHeader(data.bytes).features) ?? "").os ?? hostOs) === hostOs;
  });
}

/** The libraries inside an SDK's VM are also a file of that SDK. */
function platformOf(runtime: string): (() => Uint8Array) | undefined {
  const path = runtime.endsWith(".dill") ? runtime : dartSdkAt(join(dirname(runtime), "..")).platform(false);
  return isFile(path) ? () => readFileSync(path) : undefined;
}
