import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";

type Kind = "file" | "folder" | undefined;

interface Listing {
  readonly files: ReadonlySet<string>;
  readonly folders: readonly string[];
  /** The folders whose name gives a pixel ratio. */
  readonly variants: readonly string[];
  /** Each entry's name, by that name and by its composed form. */
  readonly spellings: ReadonlyMap<string, string>;
}

/** The device pixel ratio that a folder's name gives: `2x`, `3.0x` and, as in Flutter, `icons-1.5x`. */
export function pixelRatio(folder: string): number | undefined {
  const digits = /(\d+(?:\.\d*)?)x$/.exec(folder)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/**
 * The plugin's only way to ask what is on disk. It tracks each path before it looks, so no answer can change
 * without changing the key of the step that asked. Listings are in an order that no file system decides.
 */
export class Disk {
  readonly #listings = new Map<string, Listing | undefined>();

  constructor(private readonly track: (path: string) => void) {}

  /** Follows links. A broken one, or a path through a file, is neither kind. */
  kindOf(path: string): Kind {
    this.track(path);
    try {
      return kindOfEntry(statSync(path));
    } catch (error) {
      if (["ENOENT", "ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? ""))
        return undefined;
      throw error;
    }
  }

  isFile(path: string): boolean {
    return this.kindOf(path) === "file";
  }

  /**
   * `path` below `root`, with each name spelled as on disk. An accented letter has two encodings that look
   * alike. macOS takes them for one, so a pubspec that works there must work everywhere.
   */
  locate(root: string, path: string): string {
    if (path.normalize("NFC") === path.normalize("NFD")) return join(root, path);
    return path.split("/").reduce((folder, name) => {
      const spellings = this.#listing(folder)?.spellings;
      return join(folder, spellings?.get(name) ?? spellings?.get(name.normalize()) ?? name);
    }, root);
  }

  /** The names of the files directly in `path`, or undefined if it is not a folder. */
  files(path: string): ReadonlySet<string> | undefined {
    return this.#listing(path)?.files;
  }

  /** The files in `path` and below it. It does not go through links to folders, which could lead in a circle. */
  filesBelow(path: string): string[] {
    const { files = [], folders = [] } = this.#listing(path) ?? {};
    return [
      ...[...files].map((name) => join(path, name)),
      ...folders.flatMap((name) => this.filesBelow(join(path, name))),
    ];
  }

  /** The subfolders of `path`, such as `2.0x`, that hold a file called `name`. */
  variantsOf(path: string, name: string): string[] {
    return this.#listing(path)?.variants.filter((folder) => this.files(join(path, folder))?.has(name)) ?? [];
  }

  #listing(path: string): Listing | undefined {
    if (!this.#listings.has(path))
      this.#listings.set(path, this.kindOf(path) === "folder" ? this.#list(path) : undefined);
    return this.#listings.get(path);
  }

  #list(path: string): Listing {
    const listing = { files: new Set<string>(), folders: [] as string[], variants: [] as string[] };
    const entries = readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of entries) {
      const { name } = entry;
      const kind = entry.isSymbolicLink() ? this.kindOf(join(path, name)) : kindOfEntry(entry);
      if (kind === "file") listing.files.add(name);
      if (entry.isDirectory()) listing.folders.push(name);
      if (kind === "folder" && pixelRatio(name) !== undefined) listing.variants.push(name);
    }
    const composed = entries.map(({ name }) => [name.normalize(), name] as const);
    return {
      ...listing,
      spellings: new Map([...composed, ...entries.map(({ name }) => [name, name] as const)]),
    };
  }
}

function kindOfEntry(entry: Pick<Dirent, "isFile" | "isDirectory">): Kind {
  if (entry.isFile()) return "file";
  return entry.isDirectory() ? "folder" : undefined;
}
