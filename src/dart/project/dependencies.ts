import { existsSync } from "node:fs";
import { join } from "node:path";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { readYamlFile, type YamlFile } from "./yaml-file.ts";

/** The app itself, or a package that it reaches through its pubspec. */
export interface Dependency {
  /** The package's name. */
  readonly name: string;
  /** The package's folder. */
  readonly root: string;
  /** The package's parsed pubspec. */
  readonly pubspec: YamlFile;
  /** How the app's pubspec leads to it. A package that is needed both to run and to develop is never `dev`. */
  readonly kind: "app" | "direct" | "transitive" | "dev";
  /** False for a package that only `dev_dependencies` lead to. */
  readonly ships: boolean;
  /** The names under its own `dependencies`. */
  readonly dependencies: readonly string[];
}

/**
 * The app, then its dependencies, nearest first. A package config lists more: in a workspace it has every
 * member's dependencies.
 */
export function readDependencies(
  appRoot: string,
  packageRoot: (name: string) => string | undefined,
): Dependency[] {
  const pubspec = readYamlFile(join(appRoot, "pubspec.yaml"));
  const name = String(pubspec.value.name);
  const app: Dependency = {
    name,
    root: appRoot,
    pubspec,
    kind: "app",
    ships: true,
    dependencies: names(pubspec.value.dependencies),
  };
  const found = new Map([[name, app]]);

  const add = (wanted: readonly string[], by: Dependency, kind: Dependency["kind"]): void => {
    for (const name of wanted.filter((each) => !found.has(each))) {
      const root = packageRoot(name);
      if (root === undefined || !existsSync(join(root, "pubspec.yaml"))) throw unresolved(name, by);
      const pubspec = readYamlFile(join(root, "pubspec.yaml"));
      found.set(name, {
        name,
        root,
        pubspec,
        kind,
        ships: kind !== "dev",
        dependencies: names(pubspec.value.dependencies),
      });
    }
  };
  // A map's iterator also visits what is added during the loop.
  for (const each of found.values()) add(each.dependencies, each, each === app ? "direct" : "transitive");
  add(names(pubspec.value.dev_dependencies), app, "dev");
  for (const each of found.values()) add(each.dependencies, each, "dev");
  return [...found.values()];
}

function names(section: unknown): string[] {
  return typeof section === "object" && section !== null ? Object.keys(section) : [];
}

function unresolved(name: string, by: Dependency): BuildError {
  return new BuildError({
    code: "dependency-unresolved",
    message: `${by.name} depends on ${name}, which pub has not fetched.`,
    hint: 'Run "flutter pub get", or "dart pub get" for a plain Dart package.',
    location: by.pubspec.locate(by.dependencies.includes(name) ? "dependencies" : "dev_dependencies", name),
  });
}
