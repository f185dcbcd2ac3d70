import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { VirtualRoot } from "../dart/compiler/virtual-root.ts";
import type { Package } from "../dart/project/package-config.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { isInside } from "../system/files/paths.ts";
import type { Build } from "./build.ts";

/** A URI's scheme. A Windows drive has only one letter. */
const SCHEME = /^[a-z][\w+.-]+:/;

/** `toPath` needs to know where the view is mounted. Any folder that holds no source will do. */
const MOUNT = resolve("/virtual-root");

type Layout = Pick<Build, "project" | "packages">;

/** The file behind one of the compiler's URIs. */
export function sourcePath(uri: string, { project, packages }: Layout): string | undefined {
  // The compiler's view starts above the project if relative imports lead there, so try each folder in turn.
  for (
    let view: VirtualRoot | undefined = new VirtualRoot(project.root, packages);
    view;
    view = view.widen()
  ) {
    const file = view.toPath(uri, MOUNT);
    if (file !== undefined && existsSync(file)) return file;
  }
  return undefined;
}

/** A location that comes from the kernel names its file by the compiler's URI. This gives it the file's path. */
export function withSourcePath(diagnostic: Diagnostic, layout: Layout): Diagnostic {
  const { location } = diagnostic;
  const file = location && SCHEME.test(location.file) ? sourcePath(location.file, layout) : undefined;
  return file === undefined ? diagnostic : { ...diagnostic, location: { ...location, file } };
}

/** Whether a kernel's source lies in the `lib` folder of one of these packages. Undefined if it is no file of the user's machine. */
export function isSourceOf(uri: string, packages: readonly Package[], build: Build): boolean | undefined {
  const path = sourcePath(uri, build);
  return path === undefined ? undefined : packages.some(({ lib }) => isInside(lib, path));
}
