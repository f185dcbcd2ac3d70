import { resolve } from "node:path";
import type { Build } from "./build.ts";

/**
 * Compiles the libraries of declarations such as `package:app/trace.dart#enter` or `tool/trace.dart#enter`, whether
 * or not the app imports them. Call it in `run`.
 */
export function addLibraryOf(build: Build, ...paths: readonly (string | null | undefined)[]): void {
  for (const path of paths) {
    const library = path?.split("#")[0];
    if (!library || library.startsWith("dart:")) continue;
    build.addSource(library.startsWith("package:") ? library : resolve(build.project.root, library));
  }
}
