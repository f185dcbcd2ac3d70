import { type Dirent, readdirSync, realpathSync } from "node:fs";
import { isAbsolute, join, normalize, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { status } from "./status.ts";

/** One glob, cut where its wildcards start. */
interface Pattern {
  /** The way from the root to the folder or file that it starts with. */
  readonly base: string;
  /** Both take a path below `base`. */
  matches(path: string): boolean;
  mayMatchIn(folder: string): boolean;
}

export interface Search {
  /** Is told of each path before it is looked at, so that a watcher learns of a new file. */
  track?(path: string): void;
  /** Folders that no wildcard leads into. */
  readonly avoid?: readonly string[];
}

/**
 * A list of globs that count from one folder. `!` excludes, a folder stands for all that is in it, and a
 * wildcard skips names that start with a dot, unless `dot` is set. Paths are relative to that folder, with forward slashes.
 */
export class Globs {
  readonly #included: readonly Pattern[];
  readonly #excluded: readonly Pattern[];

  constructor(
    private readonly root: string,
    globs: readonly string[],
    { dot = false }: { dot?: boolean } = {},
  ) {
    const excludes = (glob: string): boolean => glob.startsWith("!");
    this.#included = globs.filter((glob) => !excludes(glob)).map((glob) => compile(root, glob, dot));
    this.#excluded = globs.filter(excludes).map((glob) => compile(root, glob.slice(1), dot));
  }

  has(path: string): boolean {
    const covers = ({ base, matches }: Pattern): boolean => {
      if (base === "") return matches(path);
      return path === base
        ? matches("")
        : path.startsWith(`${base}/`) && matches(path.slice(base.length + 1));
    };
    const isPlain = !isAbsolute(path) && normalize(path) === path.replaceAll("/", sep);
    return isPlain && this.#included.some(covers) && !this.#excluded.some(covers);
  }

  /** The files that match, in an order that no file system decides. Links are followed. */
  find({ track, avoid = [] }: Search = {}): string[] {
    const found = new Set<string>();
    const visit = (base: string, below: string, patterns: readonly Pattern[], above: string[]): void => {
      const folder = join(this.root, base, below);
      track?.(folder);
      const { real, entries } = list(folder);
      if (above.includes(real)) return;
      for (const entry of entries) {
        const path = below === "" ? entry.name : `${below}/${entry.name}`;
        const kind = entry.isSymbolicLink() ? status(join(folder, entry.name)) : entry;
        if (kind?.isFile()) found.add(base === "" ? path : `${base}/${path}`);
        if (!kind?.isDirectory() || avoid.includes(join(folder, entry.name))) continue;
        const deeper = patterns.filter(({ mayMatchIn }) => mayMatchIn(path));
        if (deeper.length > 0) visit(base, path, deeper, [...above, real]);
      }
    };
    for (const base of new Set(this.#included.map(({ base }) => base))) {
      const patterns = this.#included.filter((pattern) => pattern.base === base);
      if (status(join(this.root, base))?.isFile()) found.add(base);
      else visit(base, "", patterns, []);
    }
    return [...found].filter((path) => this.has(path)).sort();
  }
}

/** The glob for exactly this path, whatever characters it has. */
export function literal(path: string): string {
  return path.replaceAll(sep, "/").replace(/[*?[\]{}()!+@|]/g, "\\$&");
}

export function wayFrom(root: string, path: string): string {
  return relative(root, resolve(root, path)).replaceAll(sep, "/");
}

function compile(root: string, text: string, dot: boolean): Pattern {
  const segments = text.split(/\/(?![^{]*\})/);
  const isWild = (segment: string): boolean => /[*?[{(]/.test(segment.replace(/\\./g, ""));
  const start = segments.some(isWild) ? segments.findIndex(isWild) : segments.length;
  const fixed = segments.slice(0, start).join("/");
  const wild = segments.slice(start).map((segment) => segment || "**");
  const parts = wild.length > 0 ? wild : ["**"];
  const matches = picomatch(parts.join("/"), { dot });

  // From `**` on, or from a choice between paths, there is no telling how deep a match lies.
  const open = parts.findIndex((part) => /\*\*|\//.test(part));
  const folders = parts.slice(0, open < 0 ? -1 : open).map((part) => picomatch(part, { dot }));
  const namesHidden = dot || parts.slice(open, -1).some((part) => /(^|[{,/])\./.test(part));
  return {
    base: wayFrom(root, fixed.replace(/\\(.)/g, "$1")),
    matches: (path) => (path === "" ? wild.length === 0 : matches(path)),
    mayMatchIn: (folder) =>
      folder
        .split("/")
        .every((name, depth) => folders[depth]?.(name) ?? (open >= 0 && (namesHidden || name[0] !== "."))),
  };
}

function list(folder: string): { real: string; entries: Dirent[] } {
  if (!status(folder)?.isDirectory()) return { real: folder, entries: [] };
  return { real: realpathSync.native(folder), entries: readdirSync(folder, { withFileTypes: true }) };
}
