import { basename } from "node:path";
import type { Build } from "../../core/build.ts";
import type { NativeAsset } from "../../dart/project/native-assets.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { Target } from "../../targets/target.ts";

/** A library to ship, for one target. Several assets may share it. */
export interface Library {
  readonly build: Build;
  readonly file: HashedFile;
  /** Its file name in the app or, in an Apple app, the name of its framework. */
  readonly name: string;
}

const digested = new WeakMap<NativeAsset, HashedFile>();

/** An asset for a file that has its digest already. A large library takes long to digest again. */
export function bundledAsset(id: string, file: HashedFile): NativeAsset {
  const asset: NativeAsset = { id, link: "bundled", path: file.path };
  digested.set(asset, file);
  return asset;
}

/** The library of each bundled asset, by the asset's id. */
export function librariesOf(build: Build): Map<string, Library> {
  const byFileName = new Map<string, Library>();
  const byId = new Map<string, Library>();
  // Sorted, so that every CPU of a universal app numbers its frameworks alike.
  for (const asset of build.nativeAssets.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
    if (asset.link !== "bundled") continue;
    const file = digested.get(asset) ?? build.file(asset.path);
    const fileName = basename(asset.path);
    const library = byFileName.get(fileName) ?? {
      build,
      file,
      name: build.target.container === "macho" ? frameworkName(fileName, byFileName) : fileName,
    };
    const [other] = [...byId].find(([, known]) => known === library) ?? [];
    const problem =
      library.file.digest === file.digest
        ? nameProblem(library.name, build.target)
        : `that of ${other} would be shipped under the same name`;
    if (problem) {
      throw new BuildError({
        code: "native-library-name",
        message: `The library of ${asset.id} cannot be shipped for ${build.target.name} as "${library.name}": ${problem}.`,
        hint: "Rename the library.",
      });
    }
    byFileName.set(fileName, library);
    byId.set(asset.id, library);
  }
  return byId;
}

/** Flutter's rule, so that `libzstd.dylib` becomes the `zstd.framework` that an Xcode project may already name. */
function frameworkName(fileName: string, others: ReadonlyMap<string, Library>): string {
  const plain = fileName.replace(/^(?:lib)?(.*)\.dylib$/, "$1").replace(/[^\w-]/g, "");
  // Apple's file systems usually ignore case.
  const taken = new Set([...others.values()].map(({ name }) => name.toLowerCase()));
  let name = plain;
  for (let number = 1; taken.has(name.toLowerCase()); number++) name = `${plain}${number}`;
  return name;
}

function nameProblem(name: string, { embedder, os }: Target): string | undefined {
  if (embedder === "flutter" && /^(App|Flutter|FlutterMacOS|libapp\.so|libflutter\.so)$/i.test(name))
    return "Flutter uses that name";
  if (os === "android" && !/^lib.+\.so$/.test(name)) return "Android installs only files named lib*.so";
  return name ? undefined : "a framework's name needs a letter or a digit";
}
