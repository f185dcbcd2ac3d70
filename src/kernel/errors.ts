import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { supportedFormats } from "./schema/formats.ts";
import { MAX_DEPTH } from "./schema/schema.ts";

export function unsupportedFormat(version: number, sdkHash: string): BuildError {
  const known = supportedFormats.map((format) => `${format.version} (Dart ${format.dart})`).join(", ");
  return new BuildError({
    code: "kernel-format-unsupported",
    message: `Kernel format ${version}, written by the Dart SDK with hash ${sdkHash}, is not supported.`,
    hint: `dart-build reads formats ${known}. Builds without kernel transforms work with any SDK.`,
  });
}

export function unsupportedFeature(feature: string, owner: unknown): BuildError {
  return new BuildError({
    code: "kernel-format-unsupported",
    message: `${owner ?? "The kernel"} was compiled with ${feature}, which is not supported.`,
    hint: "Compile without it, or build without kernel transforms.",
  });
}

export function tooDeep(owner: unknown): BuildError {
  return new BuildError({
    code: "kernel-too-deep",
    message: `${owner ?? "A constant"} is nested more than ${MAX_DEPTH} nodes deep.`,
    hint: "Split the expression into several statements. If a transform built it, check that no node contains itself.",
  });
}

/** A transform asked the library for something that cannot be done. */
export function misuse(message: string, hint: string): BuildError {
  return new BuildError({ code: "kernel-misuse", message, hint });
}

export function readOnlyLibrary(uri: string): BuildError {
  return new BuildError({
    code: "kernel-read-only",
    message: `${uri} cannot be edited.`,
    hint: uri.startsWith("dart:")
      ? "The VM has its own copy of the platform. Change the calls to it instead."
      : "This hot reload did not recompile it, so it already has your earlier edits. Check library.isEditable.",
  });
}
