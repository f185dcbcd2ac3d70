/** The wiring of a build that dart-build cannot join: a package in the app, which the pubspec brings into that build. */
import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import { cannotWire, NO_ROLE, type Platform, templateOf } from "./platform.ts";
import { addEntry, findEntry, parse, removeEntry, type YamlEntry } from "./yaml-entry.ts";

export interface GuardSpec {
  /** The platform's. The package is `tool/<name>_guard`. */
  readonly name: string;
  /** The name of the template for each file of the package. In a template, `NAME` stands for the package's name. */
  readonly files: Readonly<Record<string, string>>;
  readonly section: "dependencies" | "dev_dependencies";
  /** What the app's pubspec needs besides the dependency. */
  otherEntries?(packageName: string): YamlEntry[];
  /** Whether the app has this platform. */
  appliesTo(root: string): boolean;
}

export interface Guard extends Platform {
  /** Whether the app at `root` has the guard, so that a build without dart-build fails. */
  isInstalled(root: string): boolean;
}

export const hasPath =
  (path: string) =>
  (value: unknown): boolean =>
    Object(value).path === path;

export function guardPlatform({ name, files, section, otherEntries, appliesTo }: GuardSpec): Guard {
  const path = `tool/${name}_guard`;
  const hasFiles = (root: string): boolean =>
    Object.keys(files).every((file) => isFile(join(root, path, file)));
  const dependency = { keys: [section], in: "map", matches: hasPath(path) } as const;

  /** It is named after the app, since the members of a workspace cannot have two packages of one name. */
  const packageName = (pubspec: string): string =>
    findEntry(pubspec, dependency) ?? `${parse(pubspec).get("name")}_${name}_guard`;
  const entriesOf = (pubspec: string): YamlEntry[] => [
    { ...dependency, text: `${packageName(pubspec)}: { path: ${path} }` },
    ...(otherEntries?.(packageName(pubspec)) ?? []),
  ];
  const hasAll = (pubspec: string): boolean => entriesOf(pubspec).every((entry) => has(pubspec, entry));

  return {
    name,

    findProjectFiles(root) {
      const pubspec = join(root, "pubspec.yaml");
      return isFile(pubspec) && (isFile(join(root, path, "pubspec.yaml")) || appliesTo(root))
        ? [pubspec]
        : [];
    },

    helpers: (text) =>
      Object.fromEntries(
        Object.entries(files).map(([file, template]) => [
          `${path}/${file}`,
          templateOf(template).replaceAll("NAME", packageName(text)),
        ]),
      ),

    role: () => NO_ROLE,

    wire(text) {
      const wired = entriesOf(text).reduce(
        (rest, entry) => (has(rest, entry) ? rest : addEntry(rest, entry)),
        text,
      );
      if (parse(wired).errors.length === 0 && hasAll(wired)) return wired;
      const lists = entriesOf(text).map(({ keys }) => keys.at(-1));
      throw cannotWire(name, `its pubspec writes the ${lists.join(" or ")} in an unusual way`);
    },

    unwire: (text) => entriesOf(text).reduceRight(removeEntry, text),

    isInstalled: (root) => hasFiles(root) && hasAll(readText(join(root, "pubspec.yaml"))),
  };
}

function has(pubspec: string, entry: YamlEntry): boolean {
  return findEntry(pubspec, entry) !== undefined;
}
