import { basename } from "node:path";
import { type Build, type Bundle, type HashedFile, UsageError } from "../../api.ts";
import { appendToRuntime } from "./executable.ts";

/** A plain Dart program is one file. Formats that another plugin makes give no bundle here. */
export async function packageDart(build: Build): Promise<Bundle | undefined> {
  const { format, kernel, library, target, sdks, mode } = build;
  const name = programName(build);
  const runtime = target.runtime(sdks, mode) as string;
  const bundle = (path: string, file: HashedFile, launcher: string[]): Bundle => ({
    directory: target.name,
    artifacts: { [target.name]: path },
    entries: [{ path, file, executable: launcher.length === 0 }],
    launcher: target.runsHere ? launcher : undefined,
  });

  if (format === "kernel" && kernel) {
    const launcher = [sdks.dart.dart.command, ...(mode === "debug" ? ["--enable-asserts"] : [])];
    return bundle(`${name}.dill`, kernel.file, launcher);
  }
  if (format === "aot" && library) return bundle(`${name}.aot`, library.file, [runtime]);
  if (format !== "exe" || !library) return undefined;
  const path = target.os === "windows" ? `${name}.exe` : name;
  if (library.format === "executable") return bundle(path, library.file, []);
  if (target.os === "linux") return bundle(path, await appendToRuntime(library.file, runtime, build), []);
  throw new UsageError({
    code: "format-unsupported",
    message: `dart-build only writes executables for Linux itself, not for ${target.os}.`,
    hint: 'Leave "exeWriter" unset, or use --format aot.',
  });
}

/** `bin/server.dart` gives `server`; `main.dart` says nothing, so it gives the package's name. */
function programName({ project }: Build): string {
  const script = basename(project.entry, ".dart");
  return script === "main" ? project.name : script;
}
