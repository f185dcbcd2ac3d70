import { dirname, join, resolve } from "node:path";
import type { Build } from "../../api.ts";
import { UserModules } from "../../config/modules.ts";
import { resolveSettings } from "../../config/resolve.ts";
import { literal } from "../../plugins/generate/index.ts";
import { isRecord } from "../../project/documents.ts";
import { findUp, isInside, posixRelative } from "../../project/paths.ts";
import { runAttached } from "../../toolchain/run-attached.ts";
import { writeEntry } from "./bootstrap.ts";
import type { TestRequest } from "./request.ts";
import type { Runner } from "./runner.ts";
import type { Selection, Suite } from "./suites.ts";

/** Flutter runs the nearest file of this name around a suite. */
const TEST_CONFIG = "flutter_test_config.dart";

/** `flutter test` compiles the suites itself, through dart-build's front end. The kernels made here only tell what has changed. */
export class FlutterRunner implements Runner {
  readonly format = "bundle";

  constructor(
    private readonly root: string,
    private readonly request: TestRequest,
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

  spareEntry(): string {
    return writeEntry(this.root, "empty", () => "void main() {}\n");
  }

  /** The pubspec, and the assets and fonts that it declares. */
  data({ project }: Build): string[] {
    const { assets, shaders, fonts } = fields(project.pubspec?.document.flutter);
    const paths = [
      ...[...list(assets), ...list(shaders)].map((entry) => fields(entry).path ?? entry),
      ...list(fonts).flatMap((family) => list(fields(family).fonts).map((font) => fields(font).asset)),
    ];
    return ["pubspec.yaml", ...paths.flatMap((path) => (typeof path === "string" ? literal(path) : []))];
  }

  run(suites: readonly Suite[], args: readonly string[]): Promise<number> {
    return this.runNamed(
      suites.flatMap(({ path, queries }) => queries.map((query) => ({ path, query }))),
      args,
    );
  }

  /** Without `named`, Flutter finds the suites. */
  async runNamed(named: readonly Selection[], runnerArgs: readonly string[]): Promise<number> {
    const { options, coverage, onDiagnostic } = this.request;
    // The front end adds the config's defines, so only those of the command line are passed on.
    const { defines, cacheDir } = (await resolveSettings({ ...options, config: false }, new UserModules()))
      .options;
    const args = [
      "test",
      ...Object.entries(defines).flatMap(([key, value]) => ["--dart-define", `${key}=${value}`]),
      ...(options.flavor ? ["--flavor", options.flavor] : []),
      ...(coverage ? ["--coverage"] : []),
      ...runnerArgs,
      ...named.map(({ path, query }) => path.replace(/^-/, "./-") + query),
    ];
    const { planFlutter } = await import("../flutter-tool/launch.ts");
    const { argv, env, warnings } = await planFlutter(args, {
      cwd: this.root,
      config: options.config ? resolve(options.config) : undefined,
      flutterSdk: options.flutterSdk && resolve(options.flutterSdk),
    });
    for (const warning of warnings) onDiagnostic(warning);
    return runAttached(
      argv,
      { ...env, ...(options.cacheDir && { DART_BUILD_CACHE_DIR: cacheDir }) },
      this.root,
    );
  }
}

const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const fields = (value: unknown): Readonly<Record<string, unknown>> => (isRecord(value) ? value : {});
