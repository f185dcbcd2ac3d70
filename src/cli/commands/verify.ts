import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Command } from "commander";
import { BuildError, type Diagnostic, MissingToolError, UsageError } from "../../diagnostics/diagnostic.ts";
import { type Check, problemsOf } from "../../plugins/vm/checks/check.ts";
import { fileKind } from "../../plugins/vm/checks/file-kind.ts";
import { checkFile } from "../../plugins/vm/checks/index.ts";
import { type Runtime, readRuntimes, runtimeFile } from "../../plugins/vm/checks/runtime.ts";
import { isFile } from "../../project/paths.ts";
import { embeddedLibrary, findBlobs, parseFeatures, readBinaries, readHeader } from "../../snapshot/index.ts";
import { about } from "../../snapshot/load.ts";
import { hostCpu, hostOs } from "../../targets/host.ts";
import { type DartSdk, dartSdkAt, findDartSdk } from "../../toolchain/dart-sdk.ts";
import { addOutputFlags, type OutputFlags } from "../build-flags.ts";
import { readProgramFile } from "../program-file.ts";
import { printDiagnostic } from "../render/diagnostic.ts";
import { printJson } from "../render/json.ts";
import { colorsFor, showPath } from "../render/text.ts";

interface VerifyFlags extends OutputFlags {
  readonly runtime?: string;
  readonly dartSdk?: string;
}

export function register(program: Command): void {
  const command = program
    .command("verify")
    .description("check that a runtime will load a file, without running either")
    .argument("<file>", "a kernel file, snapshot, library, framework or executable")
    .option(
      "--runtime <file>",
      "dartaotruntime, dart, Flutter.framework, libflutter.so, or a jar or APK that holds it",
    )
    .option("--dart-sdk <dir>", "the Dart SDK whose runtime is the default");
  addOutputFlags(command).action(verify);
}

async function verify(input: string, flags: VerifyFlags): Promise<void> {
  const { path, bytes } = await readProgramFile(input);
  const given = flags.runtime ?? (await about(input, async () => defaultRuntime(bytes, flags.dartSdk)));
  const runtime = given === undefined ? undefined : await runtimeFile(given);
  const runtimes = runtime === undefined ? [] : await loadRuntimes(runtime);
  const checks = await about(input, () =>
    checkFile(bytes, { runtimes, platform: runtime === undefined ? undefined : platformOf(runtime) }),
  );

  const diagnostics = problemsOf(checks).map(
    (problem): Diagnostic => ({ ...problem, severity: "error", location: { file: path } }),
  );
  if (diagnostics.length > 0) process.exitCode = 1;
  if (flags.json)
    printJson({ ok: diagnostics.length === 0, file: resolve(input), runtime, checks, diagnostics });
  else printChecks(input, runtimes[0], checks);
  for (const diagnostic of diagnostics) printDiagnostic(diagnostic);
}

async function loadRuntimes(path: string): Promise<Runtime[]> {
  const refusal = (why = ""): UsageError =>
    new UsageError({
      code: "runtime-unreadable",
      message: `${showPath(path)} holds no Dart VM. ${why}`.trimEnd(),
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
  if (kind === "binary" ? !isHostLibrary(bytes) : kind === "kernel" && bytes.includes("package:flutter/"))
    return undefined;
  const explicit = dartSdk ?? (process.env.DART_SDK || undefined);
  let sdk: DartSdk;
  try {
    sdk = findDartSdk(explicit, process.env).sdk;
  } catch (error) {
    if (explicit === undefined && error instanceof MissingToolError) return undefined;
    throw error;
  }
  return kind === "binary" ? sdk.runtime : sdk.dart.command;
}

function isHostLibrary(bytes: Buffer): boolean {
  return readBinaries(bytes).some((binary) => {
    if (binary.cpu !== hostCpu || embeddedLibrary(binary) || binary.name?.endsWith("App.framework/App"))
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

function printChecks(file: string, runtime: Runtime | undefined, checks: readonly Check[]): void {
  const colors = colorsFor(process.stdout);
  const paint = { passed: colors.green, failed: colors.red, unchecked: colors.yellow };
  const count = (status: Check["status"]): number => checks.filter((check) => check.status === status).length;
  const rows = checks.map(({ status, name, detail, cpu }) => {
    const label = cpu ? `${cpu} ${name}` : name;
    return `  ${paint[status](status.padEnd(10))}${label.padEnd(cpu ? 18 : 12)}${status === "failed" ? "" : detail}`.trimEnd();
  });
  const where = runtime ? ` in ${runtime.name}` : "";
  const open = `${count("unchecked")} of ${checks.length} checks could not be made.${runtime ? "" : " Name the runtime with --runtime."}`;
  const verdict =
    count("failed") > 0
      ? `${showPath(file)} will not load${where}.`
      : count("unchecked") > 0
        ? `Nothing was found wrong with ${showPath(file)}, but ${open}`
        : `${showPath(file)} passes the load checks${runtime ? ` of ${runtime.name}` : ""}.`;
  process.stdout.write(`${[...rows, verdict].join("\n")}\n`);
}
