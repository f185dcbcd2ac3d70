import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Json, StepContext } from "../../../cache/steps/step.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import type { ToolResult } from "../../../system/processes/tool.ts";
import { compileHook } from "./compile.ts";
import { environmentFor } from "./environment.ts";
import { linkingEnabled, type PackageHook, titleOf } from "./find.ts";
import { configFor, userDefinesFor } from "./input.ts";
import { type HookOutput, readOutput } from "./output.ts";
import { dependOn } from "./sources.ts";
import type { Workshop } from "./workshop.ts";

const NOTHING: HookOutput = { assets: [], forBuild: [], forLinking: {}, dependencies: [] };
const SHOWN_LINES = 40;

/**
 * Runs a hook in its folder, and gives its output to `accept`. `received` is the part of its input that other
 * hooks made. Any fault, also one that `accept` finds, comes with what the hook printed.
 */
export async function execute<T>(
  hook: PackageHook,
  received: Readonly<Record<string, unknown>>,
  step: StepContext,
  workshop: Workshop,
  accept: (output: HookOutput) => T | Promise<T>,
): Promise<T> {
  const { build, settings } = workshop;
  const { given } = await workshop.toolchain();
  const folder = workshop.folderOf(hook);
  const [inputFile, outputFile, log] = ["input.json", "output.json", "log.txt"].map((name) =>
    join(folder, name),
  ) as [string, string, string];
  const input = {
    ...(received as Record<string, Json>),
    config: configFor(hook, build, settings, given),
    out_dir_shared: join(folder, "out") + sep,
    out_file: outputFile,
    package_name: hook.package.name,
    package_root: hook.package.root + sep,
    user_defines: userDefinesFor(hook, build),
  };

  const { kernel, sources } = await workshop.limit(() => compileHook(hook, build));
  dependOn(sources, step, build);
  if (!step.dryRun) {
    mkdirSync(input.out_dir_shared, { recursive: true });
    rmSync(outputFile, { force: true });
    writeFileSync(inputFile, JSON.stringify(input, null, 2));
  }
  const result = await workshop.limit(() =>
    step.exec({
      tool: `${hook.kind}_hook`,
      command: build.sdks.dart.dart.command,
      launchArgs: [`--packages=${pathToFileURL(build.packages.file as string)}`],
      script: kernel.path,
      args: [`--config=${inputFile}`],
      cwd: hook.package.root,
      env: environmentFor(build.options.env),
      spawnsChildren: true,
      allowFailure: true,
      timeoutMs: settings.timeoutSeconds * 1000,
    }),
  );
  if (step.dryRun) return accept(NOTHING);
  writeFileSync(log, `${result.stdout}\n${result.stderr}\n`);

  try {
    if (result.timedOut) throw timedOut(hook, settings.timeoutSeconds);
    const output = result.exitCode === 0 ? readOutput(outputFile, hook, linkingEnabled(build)) : undefined;
    if (output) return await accept(output);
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
