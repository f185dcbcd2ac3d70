/**
 * A module for add-to-app is built by a host app that may be anywhere, through folders that Flutter generates anew. So
 * its wiring only guards that build. The guard is a plugin with a constant that compiles only through dart-build.
 */
import { join } from "node:path";
import { readPubspec } from "../../dart/project/pubspec.ts";
import { isModule } from "../../plugins/flutter/defines.ts";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import { cannotWire, NO_ROLE, type Platform, templateOf } from "./platform.ts";
import { addEntry, findEntry, parse, removeEntry, type YamlEntry } from "./yaml-entry.ts";

const PACKAGE = "tool/module_guard";
const LIBRARY = `${PACKAGE}/lib/guard.dart`;

/** Flutter leaves the plugins among the dev dependencies out of a release. */
const DEPENDENCY = {
  keys: ["dependencies"],
  in: "map",
  matches: (value: unknown) => Object(value).path === PACKAGE,
} as const;

export const flutterModule: Platform = {
  name: "module",

  findProjectFiles(root) {
    const pubspec = join(root, "pubspec.yaml");
    return isFile(pubspec) && (isFile(join(root, LIBRARY)) || isModule(readPubspec(pubspec)))
      ? [pubspec]
      : [];
  },

  helpers: (text) => ({
    [`${PACKAGE}/pubspec.yaml`]: templateOf("module-guard.yaml").replace("NAME", packageName(text)),
    [LIBRARY]: templateOf("module-guard.dart"),
  }),

  role: () => NO_ROLE,

  wire(text) {
    const wired = hasGuard(text) ? text : addEntry(text, entryOf(text));
    if (parse(wired).errors.length === 0 && hasGuard(wired)) return wired;
    throw cannotWire("module", "its pubspec writes the dependencies in an unusual way");
  },

  unwire: (text) => removeEntry(text, entryOf(text)),
};

/** Whether a host app's build of the module at `root` fails unless it goes through dart-build. */
export function isModuleGuarded(root: string): boolean {
  return isFile(join(root, LIBRARY)) && hasGuard(readText(join(root, "pubspec.yaml")));
}

function hasGuard(pubspec: string): boolean {
  return findEntry(pubspec, DEPENDENCY) !== undefined;
}

/** It is named after the module, since the members of a workspace cannot have two packages of one name. */
function packageName(pubspec: string): string {
  return findEntry(pubspec, DEPENDENCY) ?? `${parse(pubspec).get("name")}_module_guard`;
}

function entryOf(pubspec: string): YamlEntry {
  return { ...DEPENDENCY, text: `${packageName(pubspec)}: { path: ${PACKAGE} }` };
}
