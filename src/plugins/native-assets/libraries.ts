import { basename } from "node:path";
import type { Build } from "../../core/build.ts";
import type { NativeAsset } from "../../dart/project/native-assets.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { isFlutterAtLeast } from "../../targets/flutter.ts";
import type { Target } from "../../targets/target.ts";

/** A library, with those that it loads and that the system does not have. */
export interface LibraryFiles {
  readonly file: HashedFile;
  readonly dependencies: readonly HashedFile[];
  /** Mach-O: each name by which one of them loads another, with that one's file name. */
  readonly aliases: readonly (readonly [installName: string, fileName: string])[];
}

/** A library to ship, for one target. Several assets may share it. */
export interface Library {
  readonly build: Build;
  readonly file: HashedFile;
  /** Its file name in the app or, in an Apple app, the name of its framework. */
  readonly name: string;
  /** Set for a hook's library, whose dependencies were found when the hook ran. */
  readonly collected?: LibraryFiles | undefined;
}

const collectedFiles = new WeakMap<NativeAsset, LibraryFiles>();

/** The asset for a hook's library. Its files are not digested or searched again. */
export function bundledAsset(id: string, files: LibraryFiles): NativeAsset {
  const asset: NativeAsset = { id, link: "bundled", path: files.file.path };
  collectedFiles.set(asset, files);
  return asset;
}

/** The library of each bundled asset, by the asset's id. */
export function librariesOf(build: Build): Map<string, Library> {
  const byFileName = new Map<string, Library>();
  const byId = new Map<string, Library>();
  // Sorted, so that every CPU of a universal app numbers its frameworks alike.
  for (const asset of build.nativeAssets.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
    if (asset.link !== "bundled") continue;
    const collected = collectedFiles.get(asset);
    const file = collected?.file ?? build.file(asset.path);
    const fileName = basename(asset.path);
    const subject = `The library of ${asset.id}`;
    const library = byFileName.get(fileName) ?? {
      ...nameLibrary(file, subject, [...byFileName.values()], build),
      collected,
    };
    if (library.file.digest !== file.digest) {
      const [other] = [...byId].find(([, known]) => known === library) ?? [];
      throw badName(subject, library, `that of ${other} would be shipped under the same name`);
    }
    byFileName.set(fileName, library);
    byId.set(asset.id, library);
  }
  return byId;
}

/** Chooses the name that `file` is shipped under, beside `others`. */
export function nameLibrary(
  file: HashedFile,
  subject: string,
  others: readonly Library[],
  build: Build,
): Library {
  const fileName = basename(file.path);
  const name = build.target.container === "macho" ? frameworkName(fileName, others, build) : fileName;
  const library = { build, file, name };
  const problem = nameProblem(name, build.target);
  if (problem) throw badName(subject, library, problem);
  return library;
}

export function badName(subject: string, { build, name }: Library, problem: string): BuildError {
  return new BuildError({
    code: "native-library-name",
    message: `${subject} cannot be shipped for ${build.target.name} as "${name}": ${problem}.`,
    hint: "Rename the library.",
  });
}

/** The name by which dyld knows a framework. */
export function installName(framework: string): string {
  return `@rpath/${framework}.framework/${framework}`;
}

/** Flutter's rule, so that `libzstd.dylib` becomes the `zstd.framework` that an Xcode project may already name. */
function frameworkName(fileName: string, others: readonly Library[], { sdks }: Build): string {
  const dropped = isFlutterAtLeast(sdks.flutter, 47) ? /[^\w.-]/g : /[^\w-]/g;
  const plain = fileName.replace(/^(?:lib)?(.*)\.dylib$/, "$1").replace(dropped, "");
  // Apple's file systems usually ignore case.
  const taken = new Set(others.map(({ name }) => name.toLowerCase()));
  let name = plain;
  for (let number = 1; taken.has(name.toLowerCase()); number++) name = `${plain}${number}`;
  return name;
}

function nameProblem(name: string, { embedder, os }: Target): string | undefined {
  if (embedder === "flutter" && /^(App|Flutter|FlutterMacOS|libapp\.so|libflutter\.so)$/i.test(name))
    return "Flutter uses that name";
  if (os === "android" && !/^lib.+\.so$/.test(name)) return "Android installs only files named lib*.so";
  return /[^.]/.test(name) ? undefined : "a framework's name needs a letter or a digit";
}
