/** What a plugin may import, built in or not. Each name is in the manual, and keeps working in later releases. */

export type {
  Bundle,
  BundleEntry,
  HashedFile,
  Kernel,
  Library,
  Output,
  Snapshot,
  Symbols,
} from "./contract/artifacts.ts";
export type { Build, KernelTransform } from "./contract/build.ts";
export { type Hook, type Hooks, Stage, type TapOptions, type Waterfall } from "./contract/hooks.ts";
export type { Optimize, ResolvedOptions } from "./contract/options.ts";
export {
  definePlugin,
  type Plugin,
  type PluginFactory,
  type PluginHost,
  parseOptions,
} from "./contract/plugin.ts";
export type { Resident, Verdict } from "./contract/resident.ts";
export { addLibraryOf } from "./contract/sources.ts";
export type { Json, Step, StepContext } from "./contract/step.ts";
export {
  BuildError,
  type Diagnostic,
  MissingToolError,
  type Problem,
  type Severity,
  type SourceLocation,
  UsageError,
} from "./diagnostics/diagnostic.ts";
export type { StandardSchema } from "./diagnostics/standard-schema.ts";
export { withLock } from "./files/lock.ts";
export { checkDestination, type OutputKind } from "./output/destination.ts";
export { singleFileProgram } from "./output/program.ts";
export type { Dependency } from "./project/dependencies.ts";
export { letClockTick, updateFiles } from "./project/generated-files.ts";
export type { NativeAsset } from "./project/native-assets.ts";
export type { Package, PackageConfig } from "./project/package-config.ts";
export type { Project } from "./project/project.ts";
export type { Pubspec } from "./project/pubspec.ts";
export { readYamlFile, type YamlFile } from "./project/yaml-file.ts";
export type {
  BundleLayout,
  Cpu,
  Format,
  KernelSettings,
  Mode,
  Os,
  Sdks,
  SnapshotSettings,
  Target,
} from "./targets/target.ts";
export { type CTools, findCTools } from "./toolchain/c-tools.ts";
export type { DartSdk, SdkTool } from "./toolchain/dart-sdk.ts";
export type { FlutterSdk } from "./toolchain/flutter-sdk.ts";
export * from "./toolchain/linker/index.ts";
export { type RunTool, type Tool, type ToolCall, type ToolResult, toolFailed } from "./toolchain/process.ts";
