/**
 * Helpers that were exported by accident. They keep working, and editors show them as deprecated.
 * Nothing is added here: what a plugin should have goes in api.ts.
 */

export {
  /** @deprecated Use a package such as `bytes`. */
  parseByteSize,
} from "./config/byte-size.ts";
export {
  /** @deprecated `parseOptions` suggests keys and values by itself. Elsewhere, write the `hint`. */
  suggest,
} from "./diagnostics/suggest.ts";
export {
  /** @deprecated Use `readYamlFile` for YAML and JSON, and `node:fs` for other files. */
  readText,
} from "./project/text.ts";
export {
  /** @deprecated Use the `targets` that `apply` gets. This list lacks those that plugins add. */
  targetNames,
} from "./targets/names.ts";
export {
  /** @deprecated The `aot` plugin makes this check. */
  genSnapshotProblem,
  /** @deprecated The `package` plugin makes this check. */
  runtimeProblem,
} from "./targets/tools.ts";
export {
  /** @deprecated The `frontend` plugin reports the compiler's messages as diagnostics. */
  parseCompilerOutput,
} from "./toolchain/compiler-output.ts";
export {
  /** @deprecated Change `build.defines` in the `run` hook. */
  defineArgs,
  /** @deprecated Read `build.defines`. */
  effectiveDefines,
  /** @deprecated Tap `toolArgs` to read or change the front end's arguments. */
  frontendArgs,
} from "./toolchain/frontend-args.ts";
export {
  /** @deprecated It finds only dart-build's own files. Find a plugin's from its `import.meta.url`. */
  resourcePath,
} from "./toolchain/installation.ts";
export {
  /** @deprecated `step.exec` searches `PATH`. To find a program without running it, use a package such as `which`. */
  findOnPath,
} from "./toolchain/linker/programs.ts";
export {
  /** @deprecated Use `build.sourceUri`. */
  VirtualRoot,
} from "./toolchain/virtual-root.ts";
