export { findSymbolTools } from "./apple.ts";
export { findLinker } from "./find.ts";
export type { ExactLink, Linker, LinkRequest, LinkTarget, SymbolTools } from "./linker.ts";
