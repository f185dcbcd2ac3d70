/** For a command that compiles without dart-build, and so takes the config's defines as flags. */
import { resolve } from "node:path";
import { type BuildOptions, loadSettings } from "../../builds.ts";
import { readDefineFile } from "../../dart/project/defines.ts";
import type { AppConfig } from "../app-config.ts";
import { refuseIgnored } from "../ignored-settings.ts";
import type { FlutterCommandLine } from "./command-line.ts";

/** Flutter lets any single define beat one from a file, so those that the user's files have must not be passed. */
export function withoutOverridden(
  defines: Readonly<Record<string, string>>,
  line: FlutterCommandLine,
  root: string,
): Record<string, string> {
  if (Object.keys(defines).length === 0) return {};
  // Flutter moves to the project's folder before it reads them.
  const inFiles = line.defineFiles.flatMap((file) => Object.keys(readDefineFile(resolve(root, file))));
  const overridden = new Set([...inFiles, ...line.definedNames]);
  return Object.fromEntries(Object.entries(defines).filter(([name]) => !overridden.has(name)));
}

/** Flutter gives one list of defines to all the frameworks of a call. Throws if the config has others for one of their modes. */
export async function requireSameInAllModes(
  line: FlutterCommandLine,
  root: string,
  app: AppConfig,
  given: Pick<BuildOptions, "config" | "flutterSdk">,
): Promise<void> {
  const { entry, targets } = app.options;
  const first = withoutOverridden(app.options.defines, line, root);
  for (const mode of line.libraryModes.slice(1)) {
    const { options, loaded } = await loadSettings({
      ...given,
      project: root,
      mode,
      entry,
      flavor: line.flavor,
      targets,
    });
    if (!loaded?.context?.hasRead("mode")) return;
    const other = withoutOverridden(options.defines, line, root);
    const names = Object.keys({ ...first, ...other }).filter((name) => first[name] !== other[name]);
    if (names.length === 0) continue;
    const flags = line.command === "build swift-package" ? "--build-mode=release" : "--no-debug --no-profile";
    const remedy = `This call would give the ${mode} build the ${line.mode} build's ${names.join(", ")}. Build one mode at a time, as with ${flags}.`;
    refuseIgnored(app, [{ name: "defines", remedy }]);
  }
}
