import type { Bundle } from "../core/artifacts.ts";
import type { Build } from "../core/build.ts";
import { programName } from "../dart/project/project.ts";
import type { HashedFile } from "../system/digest.ts";

/** The bundle of a plain Dart program that is one file. `bin/server.dart` gives `server`, and `main.dart` the package's name. */
export function singleFileProgram(
  { project, target }: Build,
  extension: string,
  file: HashedFile,
  launcher?: readonly string[],
): Bundle {
  const path = programName(project) + extension;
  return {
    directory: target.name,
    artifacts: { [target.name]: path },
    entries: [{ path, file, executable: launcher?.length === 0 }],
    launcher,
  };
}

/** A VM with the flags that the program needs. */
export function vmLauncher(vm: string, build: Build): string[] {
  const { mode, lateSource } = build;
  return [vm, ...(mode === "debug" ? ["--enable-asserts"] : []), ...(lateSource?.vmFlags ?? [])];
}
