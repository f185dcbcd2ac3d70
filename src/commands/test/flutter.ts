import { dirname, join, posix, resolve } from "node:path";
import { type BuildOptions, loadSettings } from "../../builds.ts";
import type { Build } from "../../core/build.ts";
import { literal } from "../../system/files/globs.ts";
import { findUp, isInside, posixRelative } from "../../system/files/paths.ts";
import { hostOs } from "../../system/host.ts";
import { writeEntry } from "./bootstrap.ts";
import type { TestListener } from "./request.ts";
import type { DataFiles, Runner } from "./runner.ts";
import { fields } from "./runner-settings.ts";
import type { Selection } from "./suites.ts";

/** Flutter runs the nearest file of this name around a suite. */
const TEST_CONFIG = "flutter_test_config.dart";

/** `flutter test` compiles the suites itself, through dart-build's front end. The kernels made here only tell what has changed. */
export class FlutterRunner implements Runner {
  readonly format = "bundle";
  /** On Windows, `flutter` is a batch file, and cmd.exe takes 8,191 characters. */
  readonly maxPathsLength: number = hostOs === "windows" ? 5000 : 100_000;

  constructor(
    private readonly root: string,
    private readonly options: BuildOptions,
    private readonly listener: TestListener,
  ) {}

  entryOf(suite: string): string {
    const { root } = this;
    const dir = findUp(TEST_CONFIG, dirname(join(root, suite)));
    const config = dir && isInside(root, dir) ? [posixRelative(root, join(dir, TEST_CONFIG))] : [];
    return writeEntry(root, suite, (uriOf) =>
      [suite, ...config]
        .map((path) => `import ${uriOf(path)};\n`)
        .join("")
        .concat("\nvoid main() {}\n"),
    );
  }

  /** The pubspec, and the assets and fonts that it and its dependencies declare. */
  data({ project, dependencies, packages }: Build): DataFiles[] {
    const declared = dependencies.flatMap(({ root, pubspec }) =>
      assetPaths(pubspec.value.flutter).flatMap((path) => {
        const [, owner = "", inLib = ""] = /^packages\/([^/]+)\/(.*)$/s.exec(path) ?? [];
        const lib = packages.get(owner)?.lib;
        return [withVariants(root, path), ...(lib ? [withVariants(lib, inLib)] : [])];
      }),
    );
    return [{ dir: project.root, globs: ["pubspec.yaml"] }, ...declared];
  }

  /** Without `named`, Flutter finds the suites. */
  async run(
    named: readonly Selection[],
    runnerArgs: readonly string[],
    lcov: string | undefined,
  ): Promise<number> {
    const { options, listener } = this;
    // The front end adds the config's defines, so only those of the command line are passed on.
    const { defines, cacheDir } = (await loadSettings({ ...options, config: false })).options;
    const args = [
      "test",
      ...Object.entries(defines).flatMap(([key, value]) => ["--dart-define", `${key}=${value}`]),
      ...(options.flavor ? ["--flavor", options.flavor] : []),
      ...(lcov ? ["--coverage", `--coverage-path=${lcov}`] : []),
      ...runnerArgs,
      ...named.map(({ path, query }) => path.replace(/^-/, "./-") + query),
    ];
    const { runFlutter } = await import("../../flutter/tool/launch.ts");
    return runFlutter(args, {
      cwd: this.root,
      config: options.config ? resolve(options.config) : undefined,
      flutterSdk: options.flutterSdk && resolve(options.flutterSdk),
      env: options.cacheDir ? { DART_BUILD_CACHE_DIR: cacheDir } : {},
      onOutput: listener.onOutput,
    });
  }
}

function assetPaths(section: unknown): string[] {
  const { assets, shaders, fonts } = fields(section);
  return [
    ...[...list(assets), ...list(shaders)].map((entry) => fields(entry).path ?? entry),
    ...list(fonts).flatMap((family) => list(fields(family).fonts).map((font) => fields(font).asset)),
  ].filter((path) => typeof path === "string");
}

/** A file's variants for other resolutions are in folders beside it, such as `2.0x`. */
function withVariants(dir: string, path: string): DataFiles {
  const { dir: folder, base } = posix.parse(path);
  return { dir, globs: [literal(path), posix.join(literal(folder), "*x", literal(base))] };
}

const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
