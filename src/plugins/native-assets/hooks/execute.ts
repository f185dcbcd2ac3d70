import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Json, StepContext } from "../../../cache/steps/step.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { makePrivateFolder } from "../../../system/files/private-folder.ts";
import type { Environment } from "../../../system/processes/environment.ts";
import type { ToolResult } from "../../../system/processes/tool.ts";
import { compileHook } from "./compile.ts";
import type { HookContext } from "./context.ts";
import { hiddenVariables } from "./environment.ts";
import { linkingEnabled, type PackageHook, titleOf } from "./find.ts";
import { listingHeaders } from "./headers.ts";
import { configFor, userDefinesFor } from "./input.ts";
import { type HookOutput, readOutput } from "./output.ts";
import { dependOn } from "./sources.ts";

const NOTHING: HookOutput = { assets: [], forBuild: [], forLinking: {}, dependencies: [] };
const SHOWN_LINES = 40;

/** The part of a hook's input that earlier steps made. */
export interface Received {
  /** What other hooks sent, under the keys of `input.json`. */
  readonly assets: Readonly<Record<string, unknown>>;
  readonly recordedUses: HashedFile | undefined;
}

/** A run of a hook that succeeded. */
export interface Execution extends Run {
  readonly output: HookOutput;
}

export interface Run {
  /** When it started, by the file system's clock. */
  readonly startedAt: number;
  /** The files that its C compilers are known to have read. */
  readonly headers: readonly string[];
}

/** Runs a hook in its folder, and passes the outcome to `accept`. An error, also one from `accept`, gets the hook's log added. */
export async function execute<T>(
  hook: PackageHook,
  { assets, recordedUses }: Received,
  step: StepContext,
  context: HookContext,
  accept: (execution: Execution) => T,
  onFailure: (run: Run) => void,
): Promise<T> {
  const { build, settings } = context;
  const { given } = await context.toolchain();
  const folder = context.folderOf(hook);
  const [inputFile, outputFile, log] = ["input.json", "output.json", "log.txt"].map((name) =>
    join(folder, name),
  ) as [string, string, string];
  const usesFile = recordedUses && join(folder, "recorded_uses.json");
  const input = {
    ...(assets as Record<string, Json>),
    config: configFor(hook, build, settings, given),
    out_dir_shared: join(folder, "out") + sep,
    out_file: outputFile,
    package_name: hook.package.name,
    package_root: hook.package.root + sep,
    resource_identifiers: usesFile,
    user_defines: userDefinesFor(hook, build),
  };

  const { kernel, sources } = await context.limit(() => compileHook(hook, build));
  dependOn(sources, step, build);
  if (!step.dryRun) {
    // The input holds user-defines, and the log may hold the variables that the hook was passed.
    makePrivateFolder(context.root);
    mkdirSync(input.out_dir_shared, { recursive: true });
    for (const file of [inputFile, outputFile, log]) rmSync(file, { force: true });
    if (usesFile) writeFileSync(usesFile, readFileSync(recordedUses.path));
    writeFileSync(inputFile, JSON.stringify(input, null, 2));
  }
  const startedAt = step.dryRun ? Number.POSITIVE_INFINITY : statSync(inputFile).ctimeMs;
  const run = (variables: Environment = {}): Promise<ToolResult> =>
    step.exec({
      tool: `${hook.kind}_hook`,
      command: build.sdks.dart.dart.command,
      launchArgs: [`--packages=${pathToFileURL(build.packages.file as string)}`],
      script: kernel.path,
      args: [`--config=${inputFile}`, ...(usesFile ? [usesFile] : [])],
      cwd: hook.package.root,
      env: { ...hiddenVariables(build), ...variables },
      spawnsChildren: true,
      allowFailure: true,
      timeoutMs: settings.timeoutSeconds * 1000,
    });
  if (step.dryRun) return run().then(() => accept({ output: NOTHING, startedAt, headers: [] }));
  const roots = [hook.package.root, input.out_dir_shared];
  const [result, headers] = await context.limit(() =>
    listingHeaders({ listFile: join(folder, "headers.txt"), roots, startedAt }, run),
  );
  writeFileSync(log, `${result.stdout}\n${result.stderr}\n`);

  if (result.exitCode !== 0) onFailure({ startedAt, headers });
  try {
    if (result.timedOut) throw timedOut(hook, settings.timeoutSeconds);
    const output = result.exitCode === 0 ? readOutput(outputFile, hook, linkingEnabled(build)) : undefined;
    if (output) return accept({ output, startedAt, headers });
    const needsNdk = build.target.os === "android" && !given;
    throw failed(hook, result.exitCode, folder, needsNdk);
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    const message = [error.message, ...lastLines(result, log)].join("\n");
    throw new BuildError({ ...error.diagnostic, message });
  }
}

function lastLines({ stdout, stderr }: ToolResult, log: string): string[] {
  return [stdout, stderr].flatMap((text) => {
    const lines = text.trim() ? text.trimEnd().split(/\r?\n/) : [];
    if (lines.length <= SHOWN_LINES) return lines;
    // A compiler's first error and an exception's stack stand at opposite ends.
    const gap = `... (${lines.length - SHOWN_LINES} more lines in ${log})`;
    return [...lines.slice(0, SHOWN_LINES / 2), gap, ...lines.slice(-SHOWN_LINES / 2)];
  });
}

function failed(hook: PackageHook, exitCode: number, folder: string, needsNdk: boolean): BuildError {
  const how =
    exitCode > 0 ? `failed with exit code ${exitCode}` : exitCode < 0 ? "crashed" : "says that it failed";
  const hints = [
    exitCode === 2 && "That code means that something it needs, such as a download, was not available.",
    needsNdk && "No Android NDK was found: install one, or set ANDROID_NDK_HOME.",
    `Its input and log are in ${folder}. To do without the hook, give its libraries with the "nativeAssets" option.`,
  ];
  return new BuildError({
    code: "build-hook-failed",
    message: `${titleOf(hook)} ${how}.`,
    hint: hints.filter(Boolean).join(" "),
    location: { file: hook.script },
  });
}

function timedOut(hook: PackageHook, seconds: number): BuildError {
  return new BuildError({
    code: "build-hook-timeout",
    message: `${titleOf(hook)} was ended after ${seconds} s.`,
    hint: 'If it needs longer, set plugins: [["native-assets", { "timeoutSeconds": 7200 }]].',
    location: { file: hook.script },
  });
}
