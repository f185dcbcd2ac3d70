import { resolve, sep } from "node:path";
import { isInside, posixRelative } from "../../system/files/paths.ts";

const PLACEHOLDER = /<<([^<>]*)>>/g;
/** How a `<<` of the text itself is written, so that it is never taken for a placeholder. */
const ESCAPED = "<<>>";

/** Rewrites this machine's folders as names, so that what one checkout stores means the same in another. */
export class PortablePaths {
  readonly #roots: ReadonlyMap<string, string>;
  readonly #names = new Map<string, string>();
  #inText: RegExp | undefined;
  #inPath: RegExp | undefined;

  /** `roots` maps names to folders, and must have `project`. Of two names for one folder, the first is used. */
  constructor(roots: Iterable<readonly [name: string, folder: string]>) {
    this.#roots = new Map(roots);
    for (const [name, folder] of this.#roots) if (!this.#names.has(folder)) this.#names.set(folder, name);
  }

  get projectRoot(): string {
    return this.#roots.get("project") as string;
  }

  /** For a path that was read. One outside every root is written relative to the project, as a relative import is. */
  encodePath(path: string): string {
    this.#inPath ??= new RegExp(`^(?:${this.#anyFolder()})(?=$|[/\\\\])`);
    const [folder] = this.#inPath.exec(path) ?? [];
    const [name, rest] = folder
      ? [this.#names.get(folder), path.slice(folder.length).replaceAll(sep, "/")]
      : ["project", `/${posixRelative(this.projectRoot, path)}`];
    return `<<${name}>>${rest.replaceAll("<<", ESCAPED)}`;
  }

  decodePath(name: string): string {
    return resolve(this.decode(name));
  }

  /** For any text that may mention paths, such as a message, a search path or a compiler's flags. */
  encode(text: string): string {
    if (!/[/\\]|<</.test(text)) return text;
    this.#inText ??= new RegExp(`<<|${BEFORE_PATH}(?:${this.#anyFolder()})${AFTER_FOLDER}`, "g");
    return text.replace(this.#inText, (found) => `<<${this.#names.get(found) ?? ""}>>`);
  }

  decode(text: string): string {
    return text.replace(PLACEHOLDER, (found, name: string) =>
      name ? (this.#roots.get(name) ?? found) : "<<",
    );
  }

  /** Encodes every string in plain data. */
  encodeAll<T>(data: T): T {
    return mapStrings(data, (text) => this.encode(text));
  }

  decodeAll<T>(data: T): T {
    return mapStrings(data, (text) => this.decode(text));
  }

  isScratch(path: string): boolean {
    return isInside(this.#roots.get("work") as string, path);
  }

  /** A pattern for the roots, with the longest first, so that the innermost one matches. */
  #anyFolder(): string {
    return [...this.#names.keys()]
      .sort((a, b) => b.length - a.length)
      .map((folder) => folder.replace(/[^\w/]/g, "\\$&"))
      .join("|");
  }
}

/**
 * A path does not start in the middle of a name, but it may follow a flag such as `-I` directly. The flag's length is
 * bounded, or each letter of a long word would look back over all that come before it.
 */
const BEFORE_PATH = String.raw`(?:(?<![\w.-])|(?<=(?:^|[\s,])-[A-Za-z]{1,30}))`;
/** A folder ends at a separator, at the end of a list item, or before the next flag. */
const AFTER_FOLDER = String.raw`(?=$|[/\\:;,"']|\s+-)`;

/** The names of the roots that encoded data mentions. */
export function rootsIn(encoded: unknown): string[] {
  return stringsIn(encoded).flatMap((text) =>
    [...text.matchAll(PLACEHOLDER)].flatMap(([, name]) => name || []),
  );
}

export function stringsIn(data: unknown): string[] {
  if (typeof data === "string") return [data];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(stringsIn) : [];
}

function mapStrings<T>(data: T, map: (text: string) => string): T {
  return JSON.parse(JSON.stringify([data]), (_, item) => (typeof item === "string" ? map(item) : item))[0];
}
