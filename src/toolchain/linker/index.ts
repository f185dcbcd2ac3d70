export { findSymbolTools } from "./apple.ts";
export { type CompressRequest, type CompressResult, compressFile, type LibrarySize } from "./compress.ts";
export { findLinker } from "./find.ts";
export type { Linker, LinkRequest, LinkTarget, SymbolTools } from "./linker.ts";
