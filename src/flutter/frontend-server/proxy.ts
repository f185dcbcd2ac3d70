import { readFileSync, rmSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import { ProjectBuilder } from "../../core/builder.ts";
import type { TakeOver } from "../../core/request.ts";
import { BuildFailure, type BuildResult } from "../../core/result.ts";
import type { AssetFile } from "../../plugins/assets/package-assets.ts";
import {
  type Compiler,
  emptyReply,
  type FrontendArguments,
  type Reply,
} from "../../plugins/frontend/index.ts";
import { registry } from "../../plugins/registry.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { isFile } from "../../system/files/paths.ts";
import { knownSecrets } from "../../system/secrets.ts";
import { isObfuscated } from "../checked-step.ts";
import { guardInputs } from "./caches.ts";
import type { Caller } from "./caller.ts";
import { checkPlatform } from "./check-settings.ts";
import { callersOptions, compileForCaller, escapePath, type Job } from "./frontend.ts";
import { builderOptions, entryPath, isTestSuite, platformIn, withoutOwnDefines } from "./options.ts";
import { writeRecordedUses } from "./recorded-uses.ts";

export interface CompileRequest extends Pick<Job, "entry" | "invalidated"> {
  /** Whether the answer may be a delta. */
  readonly reload?: boolean;
}

/** Answers a caller's compiles with passes of a builder, and leaves each kernel where the caller expects it. */
export class CompilerProxy {
  readonly builder: ProjectBuilder;
  /** The real compiler, once a resident one has started. */
  compiler: Compiler | undefined;
  readonly #project: string | undefined;
  readonly #compilerArgs: FrontendArguments;
  #platformCheck: Promise<void> | undefined;
  /** Finding the path means reading the package config, which a reload need not do again. */
  #entry: { readonly uri: string; readonly path: string | undefined } | undefined;
  #lastRestartReason: string | undefined;

  constructor(
    private readonly args: FrontendArguments,
    entry: string,
    hot: boolean,
    private readonly caller: Caller,
  ) {
    this.#compilerArgs = withoutOwnDefines(args);
    const options = builderOptions(this.#compilerArgs, entry, platformIn(args));
    this.#project = options.project;
    const plugins = [...(options.plugins ?? []), callersOptions(this.#compilerArgs)];
    // The caller makes the machine code, so what it does counts, and not what the config asks for.
    const obfuscate = args.value("target") === "flutter" ? isObfuscated(args.defines) : undefined;
    this.builder = new ProjectBuilder(
      { ...options, obfuscate, hot, plugins, signal: caller.signal },
      registry,
    );
  }

  async compile({ reload, ...request }: CompileRequest): Promise<Reply> {
    const job: Job = request;
    this.#platformCheck ??= checkPlatform(this.args, builderOptions(this.args, job.entry));
    await this.#platformCheck;
    if (this.#entry?.uri !== job.entry)
      this.#entry = { uri: job.entry, path: entryPath(this.args, job.entry) };
    const entry = this.#entry.path;
    const takeOver: TakeOver = async (build, compile) => {
      build.callersAssets = () => copiedAssets(build);
      const { file } = await compile(() => compileForCaller(this.#compilerArgs, job, build));
      job.kernel = readFileSync(file.path);
      writeRecordedUses(this.#compilerArgs, build);
    };
    const result = await this.builder
      .build({ entry, reload, takeOver, keep: "session", isTest: isTestSuite(entry) })
      .catch((error) => {
        // A failure before any compiler has run is in the set-up, so no later compile could succeed.
        const isFatal =
          !(error instanceof BuildFailure) ||
          !(job.reply || job.kernel || this.compiler) ||
          error.exitCode === 130;
        if (isFatal) throw error;
        return error.result;
      });
    this.compiler = job.compiler ?? this.compiler;
    if (job.stderr) this.caller.warn(job.stderr);
    return this.#deliver(job, result, reload);
  }

  /** If there is no kernel, the caller's file is removed, so that it cannot load an old or untransformed one. */
  #deliver({ entry, reply, kernel, sources }: Job, result: BuildResult, reload = false): Reply {
    const output = this.args.value("output-dill");
    const path = (result.ok ? result.reloaded : reload)
      ? (this.args.value("output-incremental-dill") ?? `${output ?? entry}.incremental.dill`)
      : (output ?? `${entry}.dill`);
    // To rename over a file makes ext4 write it to the disk first, which a reload need not wait for.
    rmSync(path, { force: true });
    if (kernel && result.ok) writeAtomically(path, kernel);
    const depfile = this.args.value("depfile");
    if (depfile !== undefined && result.ok && !result.reloaded) {
      const own = result.inputs.filter((file) => isFile(file) && !(sources && file.endsWith(".dart")));
      own.push(...guardInputs(this.args, result.inputs, this.#project));
      writeAtomically(
        depfile,
        `${escapePath(path)}:${sources ?? ""}${own.map((file) => ` ${escapePath(file)}`).join("")}\n`,
      );
    }

    const compilerFailed = reply !== undefined && reply.output?.errors !== 0;
    const diagnostics = [...result.diagnostics, ...this.#restartWarning(result)].filter(
      ({ severity, code }) => severity !== "info" && !(compilerFailed && code === "compile-error"),
    );
    const errors =
      (reply?.output?.errors ?? 0) + diagnostics.filter(({ severity }) => severity === "error").length;
    const { key, messages, dependencies = [] } = reply ?? emptyReply();
    const masked = messages.map((line) => knownSecrets.mask(line));
    const answer = { key, messages: [...masked, ...this.caller.describe(diagnostics)] };
    return compilerFailed && !reply.output ? answer : { ...answer, dependencies, output: { path, errors } };
  }

  /** The caller can reload a whole kernel in place of a delta, but slowly. Each reason for that gets one warning. */
  #restartWarning({ restartReason }: BuildResult): Diagnostic[] {
    if (restartReason === undefined || restartReason === this.#lastRestartReason) return [];
    this.#lastRestartReason = restartReason;
    return [
      {
        code: "reload-whole-program",
        severity: "warning",
        message: `The whole program was compiled again. ${restartReason}`,
      },
    ];
  }
}

/** The assets that Flutter's tool copies into the app unchanged. */
export async function copiedAssets(build: Build): Promise<AssetFile[]> {
  const sdk = build.sdks.flutter;
  if (!sdk || !build.project.flutter) return [];
  const { takeInventory } = await import("../../plugins/assets/inventory.ts");
  const { files } = await takeInventory({ build, sdk });
  return files.filter(({ kind, transformers }) => kind === "plain" && transformers.length === 0);
}
