import type { RunTool } from "../process.ts";
import type { CompressRequest } from "./compress.ts";
import type { CompressResult } from "./compress-report.ts";

export { findSymbolTools } from "./apple.ts";
export type { CompressRequest } from "./compress.ts";
export type { CompressResult, LibrarySize } from "./compress-report.ts";
export { findLinker } from "./find.ts";
export type { Linker, LinkRequest, LinkTarget, SymbolTools } from "./linker.ts";

/** Compresses the data of a library built anywhere. Needs a linker for its format, and no Dart SDK. */
export async function compressFile(request: CompressRequest, run: RunTool): Promise<CompressResult> {
  // Every build loads this module, and few compress.
  return (await import("./compress.ts")).compress(request, run);
}
