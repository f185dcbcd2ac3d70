import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { isFile, isInside, posixRelative } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import type { Project } from "./project.ts";

/** A package that the project can import. */
export interface Package {
  /** The name in its pubspec. */
  readonly name: string;
  /** The folder of its pubspec. */
  readonly root: string;
  /** The folder that `package:<name>/` stands for. */
  readonly lib: string;
  /** The version of Dart that its code is written in, such as "3.6". */
  readonly languageVersion: string | undefined;
}

/** Who wrote a package config, and for which SDKs. */
export interface Origin {
  readonly generator?: string;
  readonly dartVersion?: unknown;
  readonly flutterRoot?: string;
  readonly flutterVersion?: unknown;
  readonly pubCache?: string;
}

const ConfigFile = z.object({
  generator: z.optional(z.string()),
  generatorVersion: z.optional(z.unknown()),
  flutterRoot: z.optional(z.unknown()),
  flutterVersion: z.optional(z.unknown()),
  pubCache: z.optional(z.unknown()),
  packages: z.array(
    z.object({
      name: z.string().check(z.regex(/^(?!\.+$)[^/\\:]+$/)),
      rootUri: z.string(),
      packageUri: z.optional(z.string()),
      languageVersion: z.optional(z.string()),
    }),
  ),
});

const GraphFile = z.object({
  packages: z.array(z.object({ name: z.string(), dependencies: z._default(z.array(z.string()), []) })),
});

/** Where each package of a project is, as pub resolved it. */
export class PackageConfig {
  constructor(
    /** The `package_config.json`; a lone Dart file may have none. */
    readonly file: string | undefined,
    /** Every package, with those of dev dependencies and other members of the workspace. */
    readonly all: readonly Package[],
    /** @internal */
    readonly origin: Origin = {},
  ) {}

  /** The package of that name, if pub has resolved one. */
  get(name: string): Package | undefined {
    return this.all.find((candidate) => candidate.name === name);
  }

  /** The `package:` URI of a file in some package's `lib`, and otherwise its `file:` URI. */
  toUri(path: string): string {
    const owner = this.all.find(({ lib }) => isInside(lib, path));
    if (!owner) return pathToFileURL(path).href;
    return `package:${owner.name}/${encodeUriPath(posixRelative(owner.lib, path))}`;
  }

  /** The file that a `package:` or `file:` URI names. */
  toPath(uri: string): string | undefined {
    if (uri.startsWith("file:")) return fileURLToPath(uri);
    const [, name = "", rest = ""] = /^package:([^/]+)\/(.*)$/.exec(uri) ?? [];
    const owner = this.get(name);
    return owner && join(owner.lib, decodeURIComponent(rest));
  }

  /**
   * The packages that lie in a project's folder without being its code: those in the pub cache, in Flutter's SDK, or
   * below a hidden folder, where tools keep what they fetch. @internal
   */
  foreignIn(folder: string): Package[] {
    const stores = [this.origin.pubCache, this.origin.flutterRoot].filter(
      (store): store is string => store !== undefined && isInside(folder, store),
    );
    const isFetched = (root: string): boolean =>
      stores.some((store) => isInside(store, root)) || /(^|\/)\./.test(posixRelative(folder, root));
    return this.all.filter(({ root }) => root !== folder && isInside(folder, root) && isFetched(root));
  }

  /** The text of a package config that means the same in any folder. @internal */
  withAbsolutePaths(): string {
    const folder = (path: string): string => pathToFileURL(join(path, "/")).href;
    const packages = this.all.map(({ name, root, lib, languageVersion }) => ({
      name,
      rootUri: folder(root),
      packageUri: `./${folder(lib).slice(folder(root).length)}`,
      languageVersion,
    }));
    return JSON.stringify({ configVersion: 2, packages });
  }

  /** The names under each package's `dependencies`. Undefined if pub is too old to have written them down. */
  readGraph(): Map<string, readonly string[]> | undefined {
    const file = this.file && join(this.file, "..", "package_graph.json");
    if (!file || !isFile(file)) return undefined;
    return new Map(readJson(file, GraphFile).packages.map(({ name, dependencies }) => [name, dependencies]));
  }

  /** Package `name` and all that it needs at run time: no dev dependencies, no other workspace members. */
  closureOf(name: string): Package[] {
    const graph = this.readGraph();
    if (!graph) return [...this.all];
    const reached = new Set([name]);
    for (const next of reached) for (const dependency of graph.get(next) ?? []) reached.add(dependency);
    return this.all.filter((candidate) => reached.has(candidate.name));
  }
}

export function encodeUriPath(path: string): string {
  return encodeURI(path).replace(/[#?]/g, encodeURIComponent);
}

export function packageConfigPath(project: Project): string {
  return join(project.workspaceRoot, ".dart_tool", "package_config.json");
}

export function readPackageConfig(file: string): PackageConfig {
  if (!isFile(file)) return new PackageConfig(undefined, []);
  const { packages, generator, generatorVersion, flutterRoot, flutterVersion, pubCache } = readJson(
    file,
    ConfigFile,
  );
  const all = packages.map(({ name, rootUri, packageUri = "", languageVersion }): Package => {
    const root = new URL(rootUri.replace(/\/?$/, "/"), pathToFileURL(file));
    const folderOf = (url: URL): string => resolve(fileURLToPath(url));
    return { name, root: folderOf(root), lib: folderOf(new URL(packageUri, root)), languageVersion };
  });
  return new PackageConfig(file, all, {
    generator,
    dartVersion: generatorVersion,
    flutterRoot: filePathOfUrl(flutterRoot),
    flutterVersion,
    pubCache: filePathOfUrl(pubCache),
  });
}

function filePathOfUrl(url: unknown): string | undefined {
  try {
    return resolve(fileURLToPath(url as string));
  } catch {
    // Absent, or written on another operating system.
    return undefined;
  }
}

function readJson<T>(file: string, schema: z.ZodMiniType<T>): T {
  try {
    return schema.parse(JSON.parse(readText(file)));
  } catch (cause) {
    throw new BuildError({
      code: "package-config-invalid",
      message: "This file is not as pub writes it.",
      hint: 'Delete it and run "dart pub get".',
      location: { file },
      cause,
    });
  }
}
