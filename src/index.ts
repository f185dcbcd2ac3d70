/** The documented API. Each name here is in the manual, and keeps working in later releases. */

import { lendApi } from "./config/user-code/lent-modules.ts";
// For the keys that it adds to the types `Config` and `ResolvedOptions`.
import "./plugins/config-keys.ts";

lendApi(() => import("./index.ts"));

export {
  type BuildEvent,
  type Builder,
  BuildFailure,
  type BuildOptions,
  type BuildRequest,
  type BuildResult,
  build,
  type CommandReport,
  createBuilder,
  outline,
  type PluginEntry,
  type StepReport,
  type TargetResult,
  type Watcher,
  type WatchOptions,
  watch,
} from "./builds.ts";
export type { Json, Step, StepContext } from "./cache/steps/step.ts";
export type { ResolvedOptions } from "./config/options.ts";
export type { RemoteCacheOptions, RemoteExecutorOptions } from "./config/remote.ts";
export {
  type Config,
  type ConfigContext,
  type ConfigExport,
  defineConfig,
} from "./config/schema.ts";
export type { Bundle, BundleEntry, Kernel, Library, Output, Snapshot, Symbols } from "./core/artifacts.ts";
export type { Build, KernelTransform } from "./core/build.ts";
export {
  type Hook,
  type Hooks,
  type Interceptor,
  Stage,
  type Tap,
  type TapOptions,
  type Waterfall,
} from "./core/hooks.ts";
export {
  defineUserPlugin as definePlugin,
  type Plugin,
  type PluginFactory,
  type PluginHost,
  parseOptions,
} from "./core/plugin.ts";
export type { Resident, Verdict } from "./core/resident.ts";
export { addLibraryOf } from "./core/sources.ts";
export { type CTools, findCTools } from "./dart/linker/c-tools.ts";
export * from "./dart/linker/index.ts";
export type { Dependency } from "./dart/project/dependencies.ts";
export type { NativeAsset } from "./dart/project/native-assets.ts";
export type { Package, PackageConfig } from "./dart/project/package-config.ts";
export type { Project } from "./dart/project/project.ts";
export type { Pubspec } from "./dart/project/pubspec.ts";
export { readYamlFile, type YamlFile } from "./dart/project/yaml-file.ts";
export type { DartSdk, SdkTool } from "./dart/sdk/dart-sdk.ts";
export type { FlutterSdk } from "./dart/sdk/flutter-sdk.ts";
export { singleFileProgram } from "./output/program.ts";
export type { Optimize } from "./plugins/aot/config-keys.ts";
export { type AotOptions, aot } from "./plugins/aot/index.ts";
export { type AssetsOptions, assets } from "./plugins/assets/index.ts";
export { type BytecodeOptions, bytecode } from "./plugins/bytecode/index.ts";
export {
  type CompressRequest,
  type CompressResult,
  compress,
  compressFile,
  type LibrarySize,
} from "./plugins/compress/index.ts";
export { flutter } from "./plugins/flutter/index.ts";
export { type FrontendOptions, frontend } from "./plugins/frontend/index.ts";
export {
  type BuildRunnerOptions,
  buildRunner,
  type GenerateOptions,
  generate,
} from "./plugins/generate/index.ts";
export { type NativeAssetsOptions, nativeAssets } from "./plugins/native-assets/index.ts";
export { type PackageOptions, packaging } from "./plugins/package/index.ts";
export { type SizeBudget, type SizeOptions, size } from "./plugins/size/index.ts";
export { type TfaOptions, tfa } from "./plugins/tfa/index.ts";
export { type AroundOptions, around } from "./plugins/transforms/around/index.ts";
export { type HideStringsOptions, hideStrings } from "./plugins/transforms/hide-strings/index.ts";
export {
  type InstrumentMatch,
  type InstrumentOptions,
  instrument,
} from "./plugins/transforms/instrument/index.ts";
export { type ReplaceCallsOptions, replaceCalls } from "./plugins/transforms/replace-calls/index.ts";
export { type TrackCreationOptions, trackCreation } from "./plugins/transforms/track-creation/index.ts";
export { type TrialRun, type VmOptions, vm } from "./plugins/vm/index.ts";
export { type WebOptions, web } from "./plugins/web/index.ts";
export {
  BuildError,
  type Diagnostic,
  MissingToolError,
  type Problem,
  type Severity,
  type SourceLocation,
  UsageError,
} from "./system/diagnostics/diagnostic.ts";
export type { StandardSchema } from "./system/diagnostics/standard-schema.ts";
export type { HashedFile } from "./system/digest.ts";
export { checkDestination, type OutputKind } from "./system/files/destination.ts";
export { letClockTick, updateFiles } from "./system/files/generated-files.ts";
export { withLock } from "./system/files/lock.ts";
export type { Cpu, Os } from "./system/host.ts";
export {
  type RunTool,
  type Tool,
  type ToolCall,
  type ToolResult,
  toolFailed,
} from "./system/processes/tool.ts";
export type {
  BundleLayout,
  Format,
  KernelSettings,
  Mode,
  Sdks,
  SnapshotSettings,
  Target,
} from "./targets/target.ts";
