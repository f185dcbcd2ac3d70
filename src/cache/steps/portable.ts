import { resolve, sep } from "node:path";
import { isInside, posixRelative } from "../../system/files/paths.ts";

const PLACEHOLDER = /<<([^<>]+)>>/g;

/** Rewrites this machine's folders as names, so that what one checkout stores means the same in another. */
export class PortablePaths {
  readonly #roots: ReadonlyMap<string, string>;
  readonly #names = new Map<string, string>();
  #pattern: RegExp | undefined;

  /** `roots` maps names to folders, and must have `project`. Of two names for one folder, the first is used. */
  constructor(roots: Iterable<readonly [name: string, folder: string]>) {
    this.#roots = new Map(roots);
    for (const [name, folder] of this.#roots) if (!this.#names.has(folder)) this.#names.set(folder, name);
  }

  get projectRoot(): string {
    return this.#roots.get("project") as string;
  }

  /** For a path that was read. One outside every root counts from the project, as a relative import does. */
  encodePath(path: string): string {
    const named = this.encode(path);
    if (named.startsWith("<<")) return named.replaceAll(sep, "/");
    return `<<project>>/${posixRelative(this.projectRoot, path)}`;
  }

  decodePath(name: string): string {
    return resolve(this.decode(name));
  }

  /** For any text that may mention paths. */
  encode(text: string): string {
    this.#pattern ??= anyFolder([...this.#names.keys()]);
    return text.replace(this.#pattern, (folder) => `<<${this.#names.get(folder)}>>`);
  }

  decode(text: string): string {
    return text.replace(PLACEHOLDER, (placeholder, name: string) => this.#roots.get(name) ?? placeholder);
  }

  isScratch(path: string): boolean {
    return isInside(this.#roots.get("work") as string, path);
  }
}

/** Matches the longest of these folders, as a whole path or the start of one. */
function anyFolder(folders: readonly string[]): RegExp {
  const escaped = folders
    .toSorted((a, b) => b.length - a.length)
    .map((folder) => folder.replace(/[^\w/]/g, "\\$&"));
  return new RegExp(`(?<![\\w.-])(?:${escaped.join("|")})(?=$|[/\\\\])`, "g");
}
