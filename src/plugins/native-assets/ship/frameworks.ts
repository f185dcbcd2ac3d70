import { readFileSync, writeFileSync } from "node:fs";
import type { StepContext } from "../../../cache/steps/step.ts";
import type { BundleEntry } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { findSymbolTools } from "../../../dart/linker/index.ts";
import type { HashedFile } from "../../../system/digest.ts";
import type { Target } from "../../../targets/target.ts";
import { installName, type Library } from "../libraries.ts";
import type { ShippedNames } from "./index.ts";

const dwarfPath = (name: string): string => `${name}.framework.dSYM/Contents/Resources/DWARF/${name}`;

/** One framework for each name, with all its CPUs. Outside debug mode it is stripped, and has a dSYM. */
export async function makeFrameworks(
  libraries: readonly Library[],
  names: ShippedNames,
  build: Build,
): Promise<BundleEntry[]> {
  const frameworks = [...new Set(libraries.map(({ name }) => name))].map((name) => {
    const slices = libraries
      .filter((library) => library.name === name)
      .sort((a, b) => (a.build.target.cpu < b.build.target.cpu ? -1 : 1));
    return makeFramework(name, slices, names, build);
  });
  const folder = build.target.layout?.nativeLibraries;
  return (await Promise.all(frameworks))
    .flat()
    .map((entry) => ({ ...entry, path: `${folder}/${entry.path}` }));
}

function makeFramework(
  name: string,
  slices: readonly Library[],
  names: ShippedNames,
  build: Build,
): Promise<BundleEntry[]> {
  const { target, sdks, mode, options } = build;
  const { minOS } = target.snapshot(sdks);
  const splitsSymbols = mode !== "debug" && !options.dryRun;
  return build.step({
    name: `${name}.framework`,
    supportsDryRun: true,
    inputs: {
      "the libraries": slices.map(({ build, file }) => [build.target.name, file]),
      "the install names": names.map(String).sort(),
      "the settings": [minOS, splitsSymbols],
    },
    async run(step) {
      const { readLibrary } = await import("../binary.ts");
      const { renameLibraries } = await import("./install-names.ts");
      const newNames = new Map(names.map(([old, shipped]) => [old, installName(shipped)]));
      const binaries = slices.map(({ build, file }) => readLibrary(file.path, build.target));
      for (const binary of binaries) {
        const renamed = renameLibraries(binary, name, installName(name), newNames);
        writeFileSync(step.path(`${binary.cpu}/${name}`), renamed);
      }
      const cpus = binaries.map(({ cpu }) => cpu);
      if (splitsSymbols) await splitSymbols(name, cpus, step, build);

      // The App Store rejects a framework whose plist and binary name different minimum versions.
      const oldest = target.os === "ios" ? (binaries[0]?.apple?.minOS ?? minOS) : undefined;
      writeFileSync(step.path("plist"), await infoPlist(name, oldest));
      return [
        ...layOut(name, target, await joined(name, cpus, step), step.output("plist")),
        ...(splitsSymbols
          ? [{ path: dwarfPath(name), file: await joined(dwarfPath(name), cpus, step) }]
          : []),
      ];
    },
  });
}

/** One CPU at a time, since LLVM's dsymutil needs Apple's lipo for a universal file. */
async function splitSymbols(name: string, cpus: string[], step: StepContext, build: Build): Promise<void> {
  const tools = await findSymbolTools(step.exec, build.options.env);
  for (const program of tools.programs) build.track(program);
  for (const cpu of cpus) {
    const library = step.path(`${cpu}/${name}`);
    await tools.extractSymbols({ library, dsym: `${library}.framework.dSYM` }, step.exec);
    await tools.strip({ library, output: library }, step.exec);
  }
}

/** The file at `path` in each CPU's folder, as one. */
async function joined(path: string, cpus: readonly string[], step: StepContext): Promise<HashedFile> {
  if (cpus.length === 1) return step.output(`${cpus[0]}/${path}`);
  const { joinUniversal } = await import("../../../snapshot/index.ts");
  const slices = cpus.map((cpu) => readFileSync(step.path(`${cpu}/${path}`)));
  writeFileSync(step.path(`universal/${path}`), joinUniversal(slices));
  return step.output(`universal/${path}`);
}

function layOut(name: string, target: Target, binary: HashedFile, info: HashedFile): BundleEntry[] {
  const entries: BundleEntry[] =
    target.os === "ios"
      ? [
          { path: name, file: binary, executable: true },
          { path: "Info.plist", file: info },
        ]
      : [
          { path: `Versions/A/${name}`, file: binary, executable: true },
          { path: "Versions/A/Resources/Info.plist", file: info },
          { path: "Versions/Current", symlink: "A" },
          ...[name, "Resources"].map((path) => ({ path, symlink: `Versions/Current/${path}` })),
        ];
  return entries.map((entry) => ({ ...entry, path: `${name}.framework/${entry.path}` }));
}

async function infoPlist(name: string, minOS: string | undefined): Promise<string> {
  const plist = await import("plist");
  return plist.build({
    CFBundleDevelopmentRegion: "en",
    CFBundleExecutable: name,
    CFBundleIdentifier: `io.flutter.flutter.native-assets.${name.replaceAll("_", "-")}`,
    CFBundleInfoDictionaryVersion: "6.0",
    CFBundleName: name,
    CFBundlePackageType: "FMWK",
    CFBundleShortVersionString: "1.0",
    CFBundleSignature: "????",
    CFBundleVersion: "1.0",
    ...(minOS && { MinimumOSVersion: minOS }),
  });
}
