import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { findUp } from "./files/paths.ts";

/** The bundler fills these in. */
declare const DART_BUILD_VERSION: string;
declare const DART_BUILD_CODE_DIGEST: string;

export const version: string = DART_BUILD_VERSION;

/** A digest of dart-build's own code. It is part of every cache key. */
export const codeDigest: string = DART_BUILD_CODE_DIGEST;

const here = dirname(fileURLToPath(import.meta.url));
const packageRoot = findUp("package.json", here) ?? here;

/** The folders that hold dart-build's own modules. */
export const ownCodeDirs: readonly string[] = [join(packageRoot, "dist"), join(packageRoot, "src")];

/** The path of a file that ships in the package's `resources` folder. */
export function resourcePath(name: string): string {
  return join(packageRoot, "resources", name);
}

/** The path of a file that the bundler writes. */
export function distPath(name: string): string {
  return join(packageRoot, "dist", name);
}

/** The path of a page of the manual, which ships with the package, for a hint. */
export function manualPage(name: string): string {
  return join(packageRoot, "docs", name);
}
