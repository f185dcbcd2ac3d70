import { basename, dirname, join, posix } from "node:path";
import type { Dependency } from "../../dart/project/dependencies.ts";
import { BuildError, type Problem, type SourceLocation } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";
import { type AssetEntry, refuse, type Transformer, type Warn } from "./declarations.ts";
import type { Disk } from "./disk.ts";
import { bundlePath, GENERATED } from "./names.ts";

export type AssetKind = "plain" | "font" | "shader";

/** A file to bundle. `key` is the name by which the app asks for it. */
export interface AssetFile {
  readonly key: string;
  readonly source: string;
  readonly kind: AssetKind;
  readonly transformers: readonly Transformer[];
}

/** What one name in a pubspec stands for: the file itself and its variants, any of which may be absent. */
export interface Asset {
  readonly key: string;
  readonly files: readonly AssetFile[];
}

export interface Selection {
  readonly platform: string;
  readonly flavor: string | undefined;
}

export interface Surroundings {
  readonly disk: Disk;
  /** The folder of each resolved package. */
  readonly packages: ReadonlyMap<string, string>;
  readonly selection: Selection;
  readonly warn: Warn;
}

/** Keys and indexes below `flutter` in the pubspec. */
export type Place = readonly PropertyKey[];

const GENERATED_NAMES: ReadonlySet<string> = new Set(Object.values(GENERATED));

/** The longest file name on every system that Flutter builds on or for. */
const MAX_NAME = 255;

/** Turns the paths that one pubspec declares into files. */
export class PackageAssets {
  readonly #owner: Dependency;
  readonly #around: Surroundings;
  readonly #declared = new Map<string, { entry: AssetEntry; kind: AssetKind }>();

  constructor(owner: Dependency, around: Surroundings) {
    this.#owner = owner;
    this.#around = around;
  }

  /** Puts `packages/<name>/` before a key or a font family, unless the app declares it. */
  qualify(name: string): string {
    return this.#owner.kind === "app" ? name : `packages/${this.#owner.name}/${name}`;
  }

  /** The assets of one entry under `assets` or `shaders`; none if it is for another flavor or platform. */
  expand(entry: AssetEntry, kind: AssetKind, place: Place): Asset[] {
    const { platform, flavor } = this.#around.selection;
    const selected = allows(entry.flavors, flavor) && allows(entry.platforms, platform);
    const path = this.#normalize(entry.path, place);
    const isFolder = kind === "plain" && path.endsWith("/");
    const paths = isFolder ? this.#filesIn(path, selected, place) : [path];
    for (const each of paths) this.#checkOverlap(each, entry, kind, place);
    if (!allows(entry.flavors, flavor)) this.#checkSpelling(entry, place);
    if (!selected) return [];
    const assets = paths.map((each) => this.#withVariants(each, kind, entry.transformers ?? [], place));
    return this.#ships(path, place) ? assets : [];
  }

  font(declared: string, place: Place): AssetFile | undefined {
    const path = this.#normalize(declared, place);
    const { key, source } = this.#resolve(path, place);
    if (!this.#around.disk.isFile(source)) throw this.#missing(declared, source, place);
    this.#checkName(key, place);
    return this.#ships(path, place) ? { key, source, kind: "font", transformers: [] } : undefined;
  }

  /**
   * Flutter copies an app's `../a.png` to the folder above `flutter_assets`. Only in Apple's framework is that
   * part of the app. A dependency's would let it put any file of this machine into the app.
   */
  #ships(path: string, place: Place): boolean {
    if (!path.startsWith("../")) return true;
    const { platform } = this.#around.selection;
    const ships =
      this.#owner.kind === "app" && ["ios", "macos"].includes(platform) && !path.startsWith("../../");
    const { warn } = this.#around;
    const problem = (outcome: string): Problem =>
      this.#outside(`The asset "${path}" is outside the folder of its pubspec, so ${outcome}.`, place);
    if (ships) warn(problem("only an iOS or macOS app can load it"));
    else refuse(this.#owner, problem("it cannot be bundled"), warn);
    return ships;
  }

  #normalize(declared: string, place: Place): string {
    const path = posix.normalize(declared);
    if (!/^(\/|[a-z][a-z\d+.-]*:[\\/])/i.test(path)) return path;
    throw new BuildError(
      this.#outside(`The asset "${declared}" is not a path inside the folder of its pubspec.`, place),
    );
  }

  #outside(message: string, place: Place): Problem {
    return {
      code: "asset-outside-package",
      message,
      hint: "Move or link it into the package, or make its folder a package and depend on that.",
      location: this.#locate(place),
    };
  }

  /** Goes on without a folder that is absent, since an empty one is. `packages/<name>/` leads into that package's `lib`. */
  #filesIn(folder: string, selected: boolean, place: Place): string[] {
    const { disk, packages, warn } = this.#around;
    const path = folder.slice(0, -1);
    const [first, name = "", ...rest] = path.split("/");
    const other = first === "packages" ? packages.get(name) : undefined;
    const names =
      disk.files(disk.locate(this.#owner.root, path)) ??
      (other === undefined ? undefined : disk.files(disk.locate(join(other, "lib"), rest.join("/"))));
    if (!names && selected) {
      warn({
        code: "asset-folder-missing",
        message: `${this.#owner.name} declares the asset folder "${folder}", which does not exist.`,
        hint: "Create it or remove the entry. Git and pub keep no empty folders.",
        location: this.#locate(place),
      });
    }
    return [...(names ?? [])].map((name) => posix.join(folder, name));
  }

  #withVariants(path: string, kind: AssetKind, transformers: readonly Transformer[], place: Place): Asset {
    const { key, source } = this.#resolve(path, place);
    const [folder, name] = [dirname(source), basename(source)];
    const { disk } = this.#around;
    const files = disk.variantsOf(folder, name).map((variant) => ({
      key: posix.join(posix.dirname(key), variant, posix.basename(key)),
      source: join(folder, variant, name),
      kind,
      transformers,
    }));
    // The listing answers for most files. The file system has the last word, since it may ignore case.
    if (disk.files(folder)?.has(name) || disk.isFile(source))
      files.unshift({ key, source, kind, transformers });
    if (files.length === 0) throw this.#missing(path, source, place);
    this.#checkName(key, place);
    return { key, files };
  }

  #checkName(key: string, place: Place): void {
    const names = bundlePath(key).split("/");
    const reason = GENERATED_NAMES.has(names[0] ?? "")
      ? "Flutter uses that name for a file of its own"
      : names.some(({ length }) => length > MAX_NAME) &&
        `with its characters escaped as in a URL, its name is longer than ${MAX_NAME} bytes`;
    if (!reason) return;
    throw new BuildError({
      code: "asset-name-invalid",
      message: `The asset "${key}" cannot be bundled: ${reason}.`,
      hint: "Rename it.",
      location: this.#locate(place),
    });
  }

  /** `packages/<name>/<path>` means a file in that package's `lib`, unless this package has the file itself. */
  #resolve(path: string, place: Place): { key: string; source: string } {
    const { disk } = this.#around;
    const own = disk.locate(this.#owner.root, path);
    const [first, name = "", ...rest] = path.split("/");
    if (first !== "packages" || disk.isFile(own)) return { key: this.qualify(path), source: own };
    const other = this.#around.packages.get(name);
    if (other) return { key: path, source: disk.locate(join(other, "lib"), rest.join("/")) };
    throw new BuildError({
      code: "asset-package-unknown",
      message: `The asset "${path}" is in the package "${name}", which is not a dependency.`,
      hint: `Add it to the dependencies. ${suggest(name, this.#around.packages.keys())}`,
      location: this.#locate(place),
    });
  }

  /** Flavors must match to the letter, as in Flutter. A near miss would drop an asset without a word. */
  #checkSpelling({ path, flavors }: AssetEntry, place: Place): void {
    const { selection, warn } = this.#around;
    const plain = (name = ""): string => name.normalize("NFKC").toLowerCase().replace(/[\s.]/g, "");
    const similar = flavors?.find((name) => plain(name) === plain(selection.flavor));
    if (!similar) return;
    const problem = {
      code: "asset-flavor-misspelt",
      message: `"${path}" is for the flavor "${similar}", and this build's is "${selection.flavor}".`,
      hint: "Spell the flavor the same way in both places.",
      location: this.#locate([...place, "flavors"]),
    };
    refuse(this.#owner, problem, warn);
  }

  /** Flutter refuses these too: no rule says which of the two entries should win. */
  #checkOverlap(path: string, entry: AssetEntry, kind: AssetKind, place: Place): void {
    const earlier = this.#declared.get(path);
    this.#declared.set(path, { entry, kind });
    if (!earlier) return;
    if (earlier.kind !== kind) {
      throw new BuildError({
        code: "shader-also-asset",
        message: `The shader "${path}" is also included by the asset entry "${earlier.entry.path}".`,
        hint: 'Declare it under "shaders" only, and keep it out of asset folders.',
        location: this.#locate(place),
      });
    }
    const [before, now] = [describeFlavors(earlier.entry), describeFlavors(entry)];
    if (before === now) return;
    throw new BuildError({
      code: "asset-flavors-conflict",
      message: `"${path}" is included by "${earlier.entry.path}" for ${before} and by "${entry.path}" for ${now}.`,
      hint: "Keep the assets of different flavors in different folders.",
      location: this.#locate(place),
    });
  }

  #missing(path: string, source: string, place: Place): BuildError {
    return new BuildError({
      code: "asset-missing",
      message: `${this.#owner.name} declares the asset "${path}", and there is no such file.`,
      hint: this.#explainMissing(path, source),
      location: this.#locate(place),
    });
  }

  #explainMissing(path: string, source: string): string {
    if (path.includes("\\")) return "Separate folders with / on every system.";
    if (path.includes("*"))
      return 'Patterns are not expanded. A path that ends in "/" takes all files of a folder.';
    if (this.#around.disk.kindOf(source) === "folder")
      return 'It is a folder. Under "assets", end the path with "/" to take its files.';
    const neighbours = this.#around.disk.files(dirname(source));
    return neighbours?.size ? suggest(basename(source), neighbours) : `Expected it at ${source}.`;
  }

  #locate(place: Place): SourceLocation {
    return this.#owner.pubspec.locate("flutter", ...place);
  }
}

function allows(names: readonly string[] | null | undefined, name: string | undefined): boolean {
  return !names?.length || (name !== undefined && names.includes(name));
}

function describeFlavors({ flavors }: AssetEntry): string {
  return flavors?.length ? [...new Set(flavors)].sort().join(", ") : "every flavor";
}
