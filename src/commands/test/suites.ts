import { readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { packageRootOf } from "../../dart/project/project.ts";
import { membersOf } from "../../dart/project/workspace.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { Globs, literal } from "../../system/files/globs.ts";
import { isFile, isInside, posixRelative } from "../../system/files/paths.ts";
import { status } from "../../system/files/status.ts";
import type { RunnerSettings } from "./runner-settings.ts";

/** A file or folder of tests. */
export interface Selection {
  /** From the package's root, with forward slashes. */
  readonly path: string;
  /** The runner's filter, such as `?name=adds`, or nothing. */
  readonly query: string;
}

export interface Suite {
  readonly path: string;
  /** One for each time that it was named. */
  readonly queries: readonly string[];
}

/** For each package's root, what was named in it. An empty list stands for all of its tests. */
export function selectPackages(cwd: string, paths: readonly string[]): Map<string, Selection[]> {
  if (paths.length === 0) return new Map(membersOf(packageRootOf(cwd)).map((root) => [root, []]));
  const packages = new Map<string, Selection[]>();
  const whole = new Set<string>();
  for (const given of paths) {
    const [, name = "", query = ""] = status(resolve(cwd, given))
      ? ["", given]
      : (/^([^?]*)(.*)$/s.exec(given) ?? []);
    const found = status(resolve(cwd, name));
    if (!found) {
      throw new UsageError({
        code: "test-not-found",
        message: `There is no file or folder ${name}.`,
        hint: "Paths count from the current folder. The runner's own arguments go after two dashes.",
      });
    }
    const named = resolve(cwd, name);
    const path = found.isDirectory()
      ? realpathSync(named)
      : join(realpathSync(dirname(named)), basename(named));
    const root = packageRootOf(found.isDirectory() ? path : dirname(path));
    const members = membersOf(root).filter((member) => isInside(path, member));
    for (const member of members) whole.add(member);
    if (members.length === 0)
      packages.set(root, [...(packages.get(root) ?? []), { path: posixRelative(root, path), query }]);
  }
  for (const root of whole) packages.set(root, []);
  return packages;
}

/** As the runner does, takes a named file whatever its name, and searches a folder by the configured glob. */
export function findSuites(
  root: string,
  named: readonly Selection[],
  { paths, filename }: RunnerSettings,
  track: (path: string) => void,
): Suite[] {
  const selections =
    named.length > 0
      ? named
      : paths.map((path) => ({ path: posixRelative(root, resolve(root, path)), query: "" }));
  const isSuite = picomatch(filename, { dot: true });
  const members = new Set(membersOf(root).filter((member) => member !== root));
  const suites = new Map<string, string[]>();
  for (const { path, query } of selections) {
    const files = status(join(root, path))?.isFile()
      ? [path]
      : new Globs(root, [path ? `${literal(path)}/**` : "**"])
          .find({ track, avoid: [...members] })
          .filter((file) => isSuite(basename(file)));
    for (const file of files) suites.set(file, [...new Set([...(suites.get(file) ?? []), query])]);
  }
  return [...suites].map(([path, queries]) => ({ path, queries }));
}

/** Whether a suite may be meant for another platform. */
export function hasTestOn(file: string): boolean {
  return isFile(file) && /^\s*@(\w+\.)?TestOn\b/m.test(readFileSync(file, "utf8"));
}
