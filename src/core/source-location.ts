import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { VirtualRoot } from "../dart/compiler/virtual-root.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import type { Build } from "./build.ts";

/** A URI's scheme. A Windows drive has only one letter. */
const SCHEME = /^[a-z][\w+.-]+:/;

/** `toPath` needs to know where the view is mounted. Any folder that holds no source will do. */
const MOUNT = resolve("/virtual-root");

/** A location that comes from the kernel names its file by the compiler's URI. This gives it the file's path. */
export function withSourcePath(
  diagnostic: Diagnostic,
  build: Pick<Build, "project" | "packages">,
): Diagnostic {
  const { location } = diagnostic;
  if (!location || !SCHEME.test(location.file)) return diagnostic;
  // The compiler's view starts above the project if relative imports lead there, so try each folder in turn.
  let view: VirtualRoot | undefined = new VirtualRoot(build.project.root, build.packages);
  for (; view; view = view.widen()) {
    const file = view.toPath(location.file, MOUNT);
    if (file !== undefined && existsSync(file)) return { ...diagnostic, location: { ...location, file } };
  }
  return diagnostic;
}
