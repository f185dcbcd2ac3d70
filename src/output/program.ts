import type { Bundle, HashedFile } from "../contract/artifacts.ts";
import type { Build } from "../contract/build.ts";
import { programName } from "../project/project.ts";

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
