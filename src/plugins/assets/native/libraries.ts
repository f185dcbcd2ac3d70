import { readFileSync, writeFileSync } from "node:fs";
import plist from "plist";
import { type Build, BuildError, type BundleEntry, type HashedFile, type Target } from "../../../api.ts";
import { type Binary, joinUniversal, readBinaries } from "../../../snapshot/index.ts";
import type { NativeLibrary } from "./index.ts";
import { renameLibraries } from "./install-names.ts";

/** Checks that each library is for its target, and gives it the form in which that system loads it. */
export async function shipLibraries(
  build: Build,
  libraries: readonly NativeLibrary[],
): Promise<BundleEntry[]> {
  const { target, sdks } = build;
  const { minOS } = target.snapshot(sdks);
  const frameworks = await build.step({
    name: "native libraries",
    supportsDryRun: true,
    inputs: {
      "the libraries": libraries.map(({ build, name, path }) => [build.target.name, name, build.file(path)]),
      "the minimum OS": minOS,
    },
    run(step) {
      const parts = libraries.map((library) => ({ ...library, binary: readFor(library) }));
      if (target.container !== "macho") return [];
      const installNames = new Map(parts.map(({ binary, name }) => [binary.name, installName(name)]));
      return [...new Set(parts.map(({ name }) => name))].flatMap((name) => {
        const own = parts.filter((part) => part.name === name);
        const slices = own
          .sort((a, b) => (a.binary.cpu < b.binary.cpu ? -1 : 1))
          .map(({ binary, path }) => renameLibraries(binary, path, installName(name), installNames));
        writeFileSync(
          step.path(`${name}/binary`),
          slices.length > 1 ? joinUniversal(slices) : Buffer.concat(slices),
        );
        // The App Store rejects a framework whose plist and binary name different minimum versions.
        const oldest = target.os === "ios" ? (own[0]?.binary.apple?.minOS ?? minOS) : undefined;
        writeFileSync(step.path(`${name}/plist`), infoPlist(name, oldest));
        return framework(name, target, step.output(`${name}/binary`), step.output(`${name}/plist`));
      });
    },
  });
  if (target.container === "macho") return frameworks;
  return libraries.map(({ build, name, path }) => ({
    path: `${build.target.layout?.nativeLibraries}/${name}`,
    file: build.file(path),
  }));
}

/** The code for the library's target: the file itself, or its slice of a universal one. */
function readFor({ build: { target }, path }: NativeLibrary): Binary {
  const refuse = (reason: string, cause?: unknown): BuildError =>
    new BuildError({
      code: "native-library-mismatch",
      message: `${path} is not a library for ${target.name}. ${reason}`,
      hint: 'In the "nativeAssets" option, give each target the library that was built for it.',
      cause,
    });
  let binaries: Binary[];
  try {
    binaries = readBinaries(readFileSync(path));
  } catch (cause) {
    throw refuse((cause as Error).message, cause);
  }
  const format = target.os === "windows" ? "pe" : target.container;
  const platform = target.simulator ? `${target.os}-simulator` : target.os;
  const match = binaries.find(
    (binary) =>
      binary.type === "library" &&
      binary.format === format &&
      binary.cpu === target.cpu &&
      (binary.apple?.platform ?? platform) === platform,
  );
  if (match) return match;
  const found = binaries.map(({ cpu, apple, format, type }) => `${cpu} ${apple?.platform ?? format} ${type}`);
  throw refuse(`It holds: ${found.join(", ")}.`);
}

function installName(name: string): string {
  return `@rpath/${name}.framework/${name}`;
}

function framework(name: string, target: Target, binary: HashedFile, info: HashedFile): BundleEntry[] {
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
  const folder = `${target.layout?.nativeLibraries}/${name}.framework`;
  return entries.map((entry) => ({ ...entry, path: `${folder}/${entry.path}` }));
}

function infoPlist(name: string, minOS: string | undefined): string {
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
