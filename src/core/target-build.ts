import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { currentScope, type Effect } from "../cache/steps/scope.ts";
import type { Json, Step } from "../cache/steps/step.ts";
import type { ResolvedOptions } from "../config/options.ts";
import { withoutCommas } from "../dart/compiler/uris.ts";
import { VirtualRoot } from "../dart/compiler/virtual-root.ts";
import { type Dependency, readDependencies } from "../dart/project/dependencies.ts";
import { type NativeAsset, resolveNativeAssets } from "../dart/project/native-assets.ts";
import type { PackageConfig } from "../dart/project/package-config.ts";
import type { Project } from "../dart/project/project.ts";
import { BuildError, type Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { digestOf, type HashedFile, hashFile, isHashedFile } from "../system/digest.ts";
import { isSafeRelative } from "../system/files/paths.ts";
import { mergeVariables } from "../system/processes/environment.ts";
import { startResidentTool } from "../system/processes/resident-tool.ts";
import { commandLine, type ToolCall } from "../system/processes/tool.ts";
import { chooseFormat } from "../targets/index.ts";
import { type Format, isPrecompiled, type Mode, type Sdks, type Target } from "../targets/target.ts";
import type { Kernel, Library, Snapshot } from "./artifacts.ts";
import type { Build, KernelTransform } from "./build.ts";
import { stamp } from "./failure.ts";
import type { Pass } from "./pass.ts";
import type { Frontend } from "./request.ts";
import type { Resident } from "./resident.ts";
import { dartVersion } from "./sdks.ts";
import { withSourcePath } from "./source-location.ts";

export class TargetBuild implements Build {
  readonly mode: Mode;
  readonly options: ResolvedOptions;
  readonly project: Project;
  readonly sdks: Sdks;
  readonly signal: AbortSignal;
  readonly reloading: boolean;
  readonly recurring: boolean;
  readonly takenOver: boolean;
  skipsKernel?: boolean;
  readonly isTest: boolean;
  readonly defines: Record<string, string>;
  readonly emitted: { path: string; file: HashedFile }[] = [];
  readonly details: Record<string, Json> = {};
  wantsSizeProfile = false;
  hasSecretSources = false;
  lateSource: Build["lateSource"];
  frontend: Frontend | undefined;
  kernel: Kernel | undefined;
  snapshot: Snapshot | undefined;
  library: Library | undefined;
  readonly #pass: Pass;
  readonly #sources: string[] = [];
  #format: Format;
  #nativeAssets: readonly NativeAsset[] | undefined;
  #resolving: Promise<readonly NativeAsset[]> | undefined;

  constructor(
    pass: Pass,
    readonly target: Target,
  ) {
    this.#pass = pass;
    this.options = pass.options;
    this.mode = pass.options.mode;
    this.project = pass.setting.project;
    this.sdks = pass.setting.setup.sdks;
    this.reloading = pass.setting.request.reload === true;
    this.recurring = pass.setting.request.keep !== "nothing";
    this.takenOver = pass.setting.request.takeOver !== undefined;
    this.isTest = pass.setting.request.isTest === true;
    this.signal = pass.signal;
    this.defines = { ...pass.options.defines };
    this.#format = chooseFormat(target, this.mode, pass.options.format);
  }

  get format(): Format {
    return this.#format;
  }

  set format(format: Format) {
    this.#format = chooseFormat(this.target, this.mode, format);
  }

  get precompiled(): boolean {
    return isPrecompiled(this.mode, this.format);
  }

  get packages(): PackageConfig {
    return this.#pass.setting.setup.packages;
  }

  get dependencies(): readonly Dependency[] {
    const { root, pubspec } = this.project;
    return pubspec ? readDependencies(root, (name) => this.packages.get(name)?.root) : [];
  }

  get changed(): readonly string[] {
    return this.#pass.setting.changes.pending;
  }

  get sources(): readonly string[] {
    const late = this.lateSource ? [withoutCommas(this.sourceUri(this.lateSource.path))] : [];
    return [...this.#sources, ...late];
  }

  get transforms(): readonly KernelTransform[] {
    const late = this.lateSource ? [this.lateSource.transform] : [];
    const transforms = [...this.#pass.setting.setup.driver.transforms, ...late];
    return this.isTest ? transforms.map((each) => ({ ...each, optional: true })) : transforms;
  }

  get nativeAssets(): readonly NativeAsset[] {
    this.#nativeAssets ??= resolveNativeAssets(this.options.nativeAssets, this.target);
    return this.#nativeAssets;
  }

  resolveNativeAssets(kernel: Kernel | undefined): Promise<readonly NativeAsset[]> {
    this.#resolving ??= this.#pass
      .call("resolveNativeAssets", this.nativeAssets, kernel, this)
      .then((assets) => {
        this.#nativeAssets = assets;
        return assets;
      });
    return this.#resolving;
  }

  dartVersion(): Promise<string> {
    return dartVersion(this);
  }

  step<T>(step: Step<T>): Promise<T> {
    const pass = this.#pass;
    return pass.runner.run(step, {
      target: this.target.name,
      mode: this.mode,
      defines: this.defines,
      hasSecretSources: () => this.hasSecretSources,
      onVariables: () => {
        this.hasSecretSources = true;
      },
      digests: pass.digests,
      portable: pass.portable,
      toolArgs: (tool, args) => this.#askPlugins(tool, args),
      track: (path) => this.track(path),
      apply: (effect) => this.#apply(effect),
      dispatch: (job) => pass.dispatch(job, this),
    });
  }

  /** Resolves once the results of the steps so far are in the cache. */
  stored(): Promise<void> {
    return this.#pass.runner.flush();
  }

  toolArgs(tool: string, args: readonly string[]): Promise<readonly string[]> {
    return currentScope().step?.toolArgs(tool, args) ?? this.#askPlugins(tool, args);
  }

  #askPlugins(tool: string, args: readonly string[]): Promise<readonly string[]> {
    return this.#pass.setting.setup.driver.call("toolArgs", [...args], tool, this);
  }

  keep<T extends Resident>(name: string, key: unknown, start: (dir: string) => T | Promise<T>): Promise<T> {
    const slot = JSON.stringify([currentScope().plugin?.plugin.name, this.target.name, name]);
    return this.#pass.setting.residents.keep(slot, key, start);
  }

  spawn(call: ToolCall): ChildProcessWithoutNullStreams {
    const step = currentScope().step?.name ?? call.tool;
    this.#pass.setting.log.emit({
      type: "command",
      target: this.target.name,
      step,
      argv: commandLine(call),
    });
    return startResidentTool({ ...call, env: mergeVariables(this.options.env, call.env) });
  }

  requestRestart(reason: string): void {
    if (this.reloading) this.#pass.restartReason ??= reason;
  }

  requestPass(): boolean {
    const { rerun } = this.#pass.setting.request;
    rerun?.();
    return rerun !== undefined;
  }

  defer(cleanup: () => void): void {
    this.#pass.cleanups.push(cleanup);
  }

  file(path: string): HashedFile {
    const absolute = resolve(this.options.baseDir, path);
    if (this.#pass.portable.isScratch(absolute)) return hashFile(absolute);
    this.track(absolute);
    const file = this.#pass.digests.ofFile(absolute);
    if (file) return file;
    if (this.options.dryRun) return { kind: "file", path: absolute, digest: digestOf(absolute), size: 0 };
    throw new BuildError({
      code: "input-not-found",
      message: `${absolute} is needed, but is not a file.`,
      hint: absolute.includes(join("bin", "cache", "artifacts"))
        ? 'Run "flutter precache" to download it.'
        : "Check the path in the config or the plugin that names it.",
    });
  }

  digestOf(path: string): string {
    return this.#pass.digests.ofPath(path);
  }

  track(path: string): void {
    const absolute = resolve(this.options.baseDir, path);
    this.#pass.inputs.add(absolute);
    const { plugin, step } = currentScope();
    if (plugin && !plugin.plugin.incremental && !absolute.endsWith(".dart"))
      this.#pass.setting.changes.pin(absolute);
    step?.track(absolute);
  }

  wrote(path: string): void {
    this.#pass.setting.changes.wrote(resolve(this.options.baseDir, path));
  }

  addSource(source: string): void {
    if (currentScope().hook !== "run")
      throw misuse("build.addSource() was called too late.", 'Call it in the "run" hook.');
    const uri = withoutCommas(
      source.startsWith("package:") ? source : this.sourceUri(resolve(this.options.baseDir, source)),
    );
    if (!this.#sources.includes(uri)) this.#sources.push(uri);
  }

  sourceUri(path: string): string {
    // A caller that takes the pass over brings a front end that knows no virtual root.
    const usesRealPaths = this.mode === "debug" || this.takenOver;
    const view = usesRealPaths ? this.packages : new VirtualRoot(this.project.root, this.packages);
    const uri = view.toUri(path);
    return this.#sources.includes(withoutCommas(uri)) ? withoutCommas(uri) : uri;
  }

  emit(path: string, content: HashedFile | string | Uint8Array): void {
    const { hook, step } = currentScope();
    if (hook === "done" || hook === "failed")
      throw misuse("build.emit() was called too late.", 'Emit in "verify" at the latest.');
    if (isAbsolute(path) ? step : !isSafeRelative(path)) {
      throw misuse(
        `build.emit() cannot write "${path}" from here.`,
        'A relative path may not contain "..". Inside a step, only relative paths are allowed.',
      );
    }
    this.#apply({ type: "emit", path, file: isHashedFile(content) ? content : this.#toFile(content) });
  }

  report(diagnostic: Diagnostic): void {
    const { code, severity, message } = diagnostic ?? {};
    if (
      typeof code !== "string" ||
      typeof message !== "string" ||
      !["error", "warning", "info"].includes(severity)
    ) {
      throw misuse(
        "build.report() was given something else than a diagnostic.",
        'Pass { code, severity: "error" | "warning" | "info", message }.',
      );
    }
    this.#apply({ type: "report", diagnostic: stamp(withSourcePath(diagnostic, this)) });
  }

  describe(key: string, value: Json): void {
    this.#apply({ type: "describe", key, value });
  }

  /** Inside a step, an effect waits to become part of the step's result. */
  #apply(effect: Effect): void {
    const { step } = currentScope();
    if (step) step.record(effect);
    else if (effect.type === "emit") this.emitted.push({ path: effect.path, file: effect.file });
    else if (effect.type === "describe") this.details[effect.key] = effect.value;
    else this.#pass.setting.log.report({ ...effect.diagnostic, target: this.target.name });
  }

  #toFile(content: string | Uint8Array): HashedFile {
    const path = join(mkdtempSync(join(this.#pass.workDir, "emitted-")), "content");
    writeFileSync(path, content);
    return hashFile(path);
  }
}

function misuse(message: string, hint: string): BuildError {
  return new BuildError({ code: "plugin-misuse", message, hint });
}
