/**
 * Nothing in an app can bring dart-build into a plain `flutter build web`, so its wiring only guards that build. The
 * guard is the transformer of an asset for the web. The asset is a folder, which makes Flutter run it in every build.
 * It is in a package of its own, because `dart run` would first run all of the app's build hooks for a loose file.
 */
import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import { cannotWire, NO_ROLE, type Platform, templateOf } from "./platform.ts";
import { addEntry, findEntry, parse, removeEntry, type YamlEntry } from "./yaml-entry.ts";

const PACKAGE = "tool/web_guard";
const ASSET = `${PACKAGE}/bin/`;
const PROGRAM = `${ASSET}guard.dart`;

const isAt = (path: string) => (value: unknown) => Object(value).path === path;
const DEPENDENCY = { keys: ["dev_dependencies"], in: "map", matches: isAt(PACKAGE) } as const;
const TRANSFORMED = { keys: ["flutter", "assets"], in: "list", matches: isAt(ASSET) } as const;

export const web: Platform = {
  name: "web",

  findProjectFiles(root) {
    const pubspec = join(root, "pubspec.yaml");
    return isFile(pubspec) && [join(root, "web/index.html"), join(root, PROGRAM)].some(isFile)
      ? [pubspec]
      : [];
  },

  helpers: (text) => ({
    [`${PACKAGE}/pubspec.yaml`]: templateOf("guard.yaml").replace("NAME", packageName(text)),
    [PROGRAM]: templateOf("guard.dart"),
  }),

  role: () => NO_ROLE,

  wire(text) {
    const wired = entriesOf(text).reduce(
      (rest, entry) => (has(rest, entry) ? rest : addEntry(rest, entry)),
      text,
    );
    const isRight = parse(wired).errors.length === 0 && entriesOf(text).every((entry) => has(wired, entry));
    if (!isRight)
      throw cannotWire("web", "its pubspec writes the assets or dev dependencies in an unusual way");
    return wired;
  },

  unwire: (text) => entriesOf(text).reduceRight(removeEntry, text),
};

/** Whether a plain `flutter build web` of the app at `root` asks dart-build. */
export function isWebGuarded(root: string): boolean {
  return isFile(join(root, PROGRAM)) && has(readText(join(root, "pubspec.yaml")), TRANSFORMED);
}

function has(pubspec: string, entry: Omit<YamlEntry, "text">): boolean {
  return findEntry(pubspec, entry) !== undefined;
}

/** It is named after the app, since the members of a workspace cannot have two packages of one name. */
function packageName(pubspec: string): string {
  const app = parse(pubspec).get("name");
  return findEntry(pubspec, DEPENDENCY) ?? `${app}_web_guard`;
}

function entriesOf(pubspec: string): YamlEntry[] {
  const name = packageName(pubspec);
  return [
    { ...DEPENDENCY, text: `${name}: { path: ${PACKAGE} }` },
    {
      ...TRANSFORMED,
      text: `{ path: ${ASSET}, platforms: [web], transformers: [{ package: "${name}:guard" }] }`,
    },
  ];
}
