import type { Bundle } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { singleFileProgram, vmLauncher } from "../../output/program.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { appendToRuntime } from "./executable.ts";

/** A plain Dart program is one file. Formats that another plugin makes give no bundle here. */
export async function packageDart(build: Build): Promise<Bundle | undefined> {
  const { format, kernel, library, target, sdks, mode } = build;
  const runtime = target.runtime(sdks, mode) as string;
  const bundle = (extension: string, file: HashedFile, launcher: string[]): Bundle => ({
    ...singleFileProgram(build, extension, file, launcher),
    launcher: target.runsHere ? launcher : undefined,
  });

  if (format === "kernel" && kernel)
    return bundle(".dill", kernel.file, vmLauncher(sdks.dart.dart.command, build));
  if (format === "aot" && library) return bundle(".aot", library.file, vmLauncher(runtime, build));
  if (format !== "exe" || !library) return undefined;
  const extension = target.os === "windows" ? ".exe" : "";
  if (library.format === "executable") return bundle(extension, library.file, []);
  if (target.os === "linux")
    return bundle(extension, await appendToRuntime(library.file, runtime, build), []);
  throw new UsageError({
    code: "format-unsupported",
    message: `dart-build only writes executables for Linux itself, not for ${target.os}.`,
    hint: 'Leave "exeWriter" unset, or use --format aot.',
  });
}
