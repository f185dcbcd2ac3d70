import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { findUp, isFile, posixRelative } from "../../system/files/paths.ts";
import { dependsOnFlutter, type Pubspec, readPubspec } from "./pubspec.ts";

export interface Project {
  /** The package's folder, or the folder of a lone Dart file. */
  readonly root: string;
  /** The folder that holds the lock file and `.dart_tool`: the workspace's for a member, else `root`. */
  readonly workspaceRoot: string;
  /** The package's name, or a lone file's name without `.dart`. */
  readonly name: string;
  /** The Dart file with `main`. */
  readonly entry: string;
  /** The package's parsed pubspec. A lone Dart file has none. */
  readonly pubspec: Pubspec | undefined;
  /** Whether the package depends on the Flutter SDK. */
  readonly flutter: boolean;
}

/** The package around `entry` if one is named, and otherwise the one around `cwd`. */
export function findProject(cwd: string, entry?: string): Project {
  if (entry !== undefined && !isFile(entry)) {
    const mayBeDefine = entry.includes("=") && !entry.endsWith(".dart");
    throw new UsageError({
      code: "entry-not-found",
      message: `The entry point ${mayBeDefine ? entry.replace(/=.*/s, "=***") : entry} is not a file.`,
      hint: mayBeDefine
        ? "Each define needs its own -D."
        : "Name the Dart file that has main(), or leave it out to have it found.",
    });
  }
  const main = entry && join(realpathSync(dirname(entry)), basename(entry));
  const root = main ? findUp("pubspec.yaml", dirname(main)) : packageRootOf(cwd);
  if (root === undefined) return loneFile(main as string);
  const pubspec = readPubspec(join(root, "pubspec.yaml"));
  const flutter = dependsOnFlutter(pubspec);
  return {
    root,
    workspaceRoot: findWorkspaceRoot(root, pubspec),
    name: pubspec.name,
    entry: main ?? findEntry(root, pubspec.name, flutter),
    pubspec,
    flutter,
  };
}

export function packageRootOf(cwd: string): string {
  const root = findUp("pubspec.yaml", realpathSync(cwd));
  if (root !== undefined) return root;
  throw new UsageError({
    code: "project-not-found",
    message: `There is no pubspec.yaml in ${cwd} or above it.`,
    hint: "Run dart-build inside a Dart package, or name a Dart file: dart-build release main.dart",
  });
}

/** `bin/server.dart` gives `server`. `main.dart` says nothing, so it gives the package's name. */
export function programName({ name, entry }: Pick<Project, "name" | "entry">): string {
  const script = basename(entry, ".dart");
  return script === "main" ? name : script;
}

/** The Dart files in a package's `bin`. */
export function scriptsOf(root: string): string[] {
  const bin = join(root, "bin");
  return (existsSync(bin) ? readdirSync(bin).sort() : [])
    .map((file) => join(bin, file))
    .filter((file) => file.endsWith(".dart") && isFile(file));
}

/** For a command that must know before a build has found the project. */
export function isInFlutterProject(dir: string): boolean {
  const root = findUp("pubspec.yaml", dir);
  return root !== undefined && dependsOnFlutter(readPubspec(join(root, "pubspec.yaml")));
}

function loneFile(entry: string): Project {
  const root = dirname(entry);
  return {
    root,
    workspaceRoot: findUp(".dart_tool/package_config.json", root) ?? root,
    name: basename(entry, ".dart"),
    entry,
    pubspec: undefined,
    flutter: false,
  };
}

/** Workspaces nest, so the root is the first package above that is not itself a member. */
export function findWorkspaceRoot(root: string, pubspec: Pubspec): string {
  if (pubspec.document.resolution !== "workspace" || dirname(root) === root) return root;
  const parent = findUp("pubspec.yaml", dirname(root));
  return parent ? findWorkspaceRoot(parent, readPubspec(join(parent, "pubspec.yaml"))) : root;
}

function findEntry(root: string, name: string, flutter: boolean): string {
  const libMain = join(root, "lib", "main.dart");
  if (flutter && isFile(libMain)) return libMain;

  const scripts = scriptsOf(root);
  // The script named after the package is the one that `dart run` starts.
  const named = scripts.find((file) => basename(file, ".dart") === name);
  const [only, ...others] = named
    ? [named]
    : scripts.length > 0
      ? scripts
      : [libMain, join(root, "web", "main.dart")].filter(isFile).slice(0, 1);
  if (only === undefined) {
    throw new UsageError({
      code: "entry-not-found",
      message: `Package ${name} has no Dart file in bin/, and no main.dart in lib/ or web/.`,
      hint: "Name the file that has main(): dart-build release path/to/main.dart",
    });
  }
  if (others.length === 0) return only;
  throw new UsageError({
    code: "entry-ambiguous",
    message: `Package ${name} has several entry points: ${scripts.map((file) => posixRelative(root, file)).join(", ")}.`,
    hint: `Name one, as in "dart-build release ${posixRelative(root, only)}", set "entry" in the config, or pass --all.`,
  });
}
