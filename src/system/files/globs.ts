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
  /** Passes over the globs that start outside the root. */
  readonly inRootOnly?: boolean;
}

/** Patterns by their `base`. */
type Patterns = ReadonlyMap<string, readonly Pattern[]>;

/**
 * A list of globs that count from one folder. `!` excludes, a folder stands for all that is in it, and a
 * wildcard skips names that start with a dot, unless `dot` is set. Paths are relative to that folder, with forward slashes.
 */
export class Globs {
  readonly #included: Patterns;
  readonly #excluded: Patterns;

  constructor(
    private readonly root: string,
    globs: readonly string[],
    { dot = false }: { dot?: boolean } = {},
  ) {
    const excludes = (glob: string): boolean => glob.startsWith("!");
    const compileAll = (some: readonly string[]): Patterns => {
      const patterns = new Map<string, Pattern[]>();
      for (const pattern of some.map((glob) => compile(root, glob, dot)))
        patterns.set(pattern.base, [...(patterns.get(pattern.base) ?? []), pattern]);
      return patterns;
    };
    this.#included = compileAll(globs.filter((glob) => !excludes(glob)));
    this.#excluded = compileAll(globs.filter(excludes).map((glob) => glob.slice(1)));
  }

  has(path: string): boolean {
    if (!covers(this.#included, path) || covers(this.#excluded, path)) return false;
    return !isAbsolute(path) && normalize(path) === path.replaceAll("/", sep);
  }

  /** The files that match, in an order that no file system decides. Links are followed. */
  find({ track, avoid = [], inRootOnly }: Search = {}): string[] {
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
    for (const [base, patterns] of this.#included) {
      if (inRootOnly && `${base}/`.startsWith("../")) continue;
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

/** Asks only the patterns that start on the way to `path`, since there may be some for each of hundreds of packages. */
function covers(patterns: Patterns, path: string): boolean {
  const matchesBelow = (base: string, rest: string): boolean =>
    patterns.get(base)?.some(({ matches }) => matches(rest)) === true;
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1))
    if (matchesBelow(path.slice(0, end), path.slice(end + 1))) return true;
  return matchesBelow("", path) || matchesBelow(path, "");
}

/** Most globs end alike, and a watch compiles them in every pass. */
const matchers = new Map<string, picomatch.Matcher>();

function matcherOf(glob: string, dot: boolean): picomatch.Matcher {
  const key = `${dot} ${glob}`;
  const matcher = matchers.get(key) ?? picomatch(glob, { dot });
  matchers.set(key, matcher);
  return matcher;
}

function compile(root: string, text: string, dot: boolean): Pattern {
  const segments = text.split(/\/(?![^{]*\})/);
  const isWild = (segment: string): boolean => /[*?[{(]/.test(segment.replace(/\\./g, ""));
  const start = segments.some(isWild) ? segments.findIndex(isWild) : segments.length;
  const fixed = segments.slice(0, start).join("/");
  const wild = segments.slice(start).map((segment) => segment || "**");
  const parts = wild.length > 0 ? wild : ["**"];
  const matches = matcherOf(parts.join("/"), dot);

  // From `**` on, or from a choice between paths, there is no telling how deep a match lies.
  const open = parts.findIndex((part) => /\*\*|\//.test(part));
  const folders = parts.slice(0, open < 0 ? -1 : open).map((part) => matcherOf(part, dot));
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
