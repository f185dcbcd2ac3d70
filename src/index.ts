export * from "./api.ts";
export * from "./builds.ts";
export * from "./compat.ts";
export {
  type Config,
  type ConfigContext,
  type ConfigExport,
  defineConfig,
} from "./config/schema.ts";
export type { RemoteCacheOptions } from "./contract/options.ts";
export { type AotOptions, aot } from "./plugins/aot/index.ts";
export { type AroundOptions, around } from "./plugins/around/index.ts";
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
export { type HideStringsOptions, hideStrings } from "./plugins/hide-strings/index.ts";
export { type InstrumentMatch, type InstrumentOptions, instrument } from "./plugins/instrument/index.ts";
export { type NativeAssetsOptions, nativeAssets } from "./plugins/native-assets/index.ts";
export { type PackageOptions, packaging } from "./plugins/package/index.ts";
export { type ReplaceCallsOptions, replaceCalls } from "./plugins/replace-calls/index.ts";
export { type SizeBudget, type SizeOptions, size } from "./plugins/size/index.ts";
export { type TfaOptions, tfa } from "./plugins/tfa/index.ts";
export { type TrackCreationOptions, trackCreation } from "./plugins/track-creation/index.ts";
export {
  // Not in compat.ts, which plugins import: every build would load the kernel library.
  /** @deprecated Tap `transformKernel`. */
  KernelTransformer,
  /** @deprecated It belongs to `KernelTransformer`. */
  type TransformReport,
  /** @deprecated It belongs to `KernelTransformer`. */
  type TransformResult,
} from "./plugins/transforms/transformer.ts";
export { type TrialRun, type VmOptions, vm } from "./plugins/vm/index.ts";
