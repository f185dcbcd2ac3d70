import { realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import type { Build } from "../../core/build.ts";
import { findCheckout } from "../../dart/project/checkout.ts";
import { readTree } from "../../dart/project/tree.ts";
import { membersOf } from "../../dart/project/workspace.ts";
import { pinnedVersion } from "../../dart/pub/graph.ts";
import { lockfilePath } from "../../dart/pub/resolution.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { digestData, type HashedFile } from "../../system/digest.ts";
import { Globs } from "../../system/files/globs.ts";
import { findUp, isFile, isInside, posixRelative } from "../../system/files/paths.ts";
import { status } from "../../system/files/status.ts";
import { importedBy } from "./imports.ts";
import { type Reach, runnerPackages } from "./reach.ts";
import type { DataFiles } from "./runner.ts";
import type { RunnerSettings } from "./runner-settings.ts";

/** Files that editors keep for themselves. They differ from checkout to checkout, and no test reads them. */
const EDITOR_FILE = /^(\.git|\.DS_Store|\.#.*|\..*\.sw.)$|~$/;
/** The same for other tools. Among the tests, such a file is a fixture. */
const TOOL_FILE =
  /^(\.packages|\.flutter-plugins.*|local\.properties|Generated\.xcconfig|flutter_export_environment\.sh)$|\.iml$/;

/** Files by their paths, each with a name that is the same in every checkout. */
type Named = ReadonlyMap<string, string>;

/** Some files as they were at one moment. */
export interface FileSet {
  readonly digests: ReadonlyMap<string, string | undefined>;
  readonly digest: string;
}

export interface DataSetting {
  readonly build: Pick<Build, "options" | "project" | "packages" | "dependencies">;
  readonly settings: RunnerSettings;
  /** What the runner itself gives to every suite. */
  readonly shared: readonly DataFiles[];
  hash(path: string): HashedFile | undefined;
  track(path: string): void;
}

/** The files that a package's suites may read while they run. Each set is read once, when a suite first needs it. */
export class SuiteData {
  readonly #sets = new Map<string, FileSet>();
  #own: Named | undefined;

  constructor(private readonly setting: DataSetting) {}

  of(suite: string, reach: Reach | undefined): FileSet[] {
    const { build, settings, shared } = this.setting;
    const { root } = build.project;
    const declared = this.#declaredFor(suite);
    const byGlobs = ({ dir, globs }: DataFiles): FileSet =>
      this.#set([dir, globs], () => named(dir, this.#find(dir, globs)));
    const outside = declared ? [] : (reach?.paths ?? []);
    return [
      this.#set(suite, () => named(root, [join(root, suite), ...settings.files])),
      ...shared.map(byGlobs),
      declared
        ? byGlobs({ dir: build.options.baseDir, globs: declared })
        : this.#set("default", () => this.#byDefault()),
      ...(reach?.readsSources && !declared
        ? [this.#set("sources", () => filter(this.#ownFiles(), isDart))]
        : []),
      ...(reach?.startsPrograms ? [this.#set("programs", () => this.#runnable())] : []),
      ...outside.map((path) => this.#set(path, () => named(root, this.#filesAt(resolve(root, path))))),
    ];
  }

  /** A misspelt glob would hide a suite's data from `--affected`. */
  checkGlobs(): void {
    const { baseDir, testData = [], configFile } = this.setting.build.options;
    const globs = Array.isArray(testData) ? testData : Object.entries(testData).flat(2);
    const idle = globs.find((glob) => !glob.startsWith("!") && this.#find(baseDir, [glob]).length === 0);
    if (idle === undefined) return;
    throw new UsageError({
      code: "test-data-no-match",
      message: `testData: "${idle}" matches no file.`,
      hint: `Correct it or remove it. A glob counts from ${baseDir}.`,
      ...(configFile && { location: { file: configFile } }),
    });
  }

  /** Undefined if `testData` says nothing of this suite. */
  #declaredFor(suite: string): readonly string[] | undefined {
    const { options, project } = this.setting.build;
    const { baseDir, testData } = options;
    if (testData === undefined || Array.isArray(testData)) return testData as string[] | undefined;
    const name = posixRelative(baseDir, join(project.root, suite));
    const lists = Object.entries(testData).filter(([suites]) => new Globs(baseDir, [suites]).has(name));
    return lists.length > 0 ? lists.flatMap(([, globs]) => globs) : undefined;
  }

  /** A Dart file that some suite imports counts through the kernels of those that do. */
  #byDefault(): Named {
    const { build, settings } = this.setting;
    const dartFiles = [...this.#ownFiles().keys()].filter(isDart);
    const isSuite = picomatch([settings.filename, "*_test.dart"], { dot: true });
    const suites = dartFiles.filter((path) => isSuite(basename(path)));
    const imported = importedBy(suites, new Set(dartFiles), build.packages);
    return filter(this.#ownFiles(), (path) => !imported.has(path));
  }

  /** The files in the package's folder, and those of its path dependencies without the members inside them. */
  #ownFiles(): Named {
    const { packages, dependencies, project } = this.setting.build;
    const ofRunner = runnerPackages(dependencies);
    const isEditable = (name: string): boolean => {
      const found = packages.get(name);
      return !found || pinnedVersion(packages, found) === undefined;
    };
    this.#own ??= new Map(
      dependencies
        .filter(({ name, ships }) => isEditable(name) && (ships || !ofRunner.has(name)))
        .flatMap(({ name, root }) => [
          ...named(root, this.#filesIn(root, root === project.root ? [] : membersOf(root)), `${name}:`),
        ]),
    );
    return this.#own;
  }

  /** The code that a program of the workspace may be made of. The lock file stands for the downloaded packages. */
  #runnable(): Named {
    const { packages, project, dependencies } = this.setting.build;
    const ofRunner = runnerPackages(dependencies);
    const editable = packages.all.filter(
      (each) => !pinnedVersion(packages, each) && !ofRunner.has(each.name),
    );
    const roots = editable.map(({ root }) => root);
    return new Map([
      [lockfilePath(project), "pubspec.lock"],
      ...editable.flatMap(({ name, root }) => [
        ...named(root, this.#filesIn(root, roots).filter(isDart), `${name}:`),
      ]),
    ]);
  }

  /** Only within the checkout, and not a folder that holds the package itself. */
  #filesAt(path: string): string[] {
    const { root, workspaceRoot } = this.setting.build.project;
    const checkout = findCheckout(root) ?? join(workspaceRoot, "..");
    if (!isInside(checkout, path) || isInside(path, root)) return [];
    this.setting.track(path);
    // A Dart program comes with the rest of its package.
    const owner = isDart(path) ? findUp("pubspec.yaml", path) : undefined;
    if (owner && !isInside(owner, root)) return this.#filesIn(owner, []);
    return isFile(path) ? [path] : this.#filesIn(path, []);
  }

  #filesIn(root: string, avoid: readonly string[], tests = join(root, "test")): string[] {
    const { build, settings, track } = this.setting;
    const { out, cacheDir } = build.options;
    const { folders, files, links, generated } = readTree(root, {
      dot: true,
      avoid: [...avoid, out, cacheDir, join(root, "coverage")],
    });
    for (const folder of folders) track(folder);
    const reports = Object.values(settings.reports);
    // Among the tests, a folder such as `.vscode` or `build` is a fixture.
    const fixtures = generated.filter((path) => isInside(tests, path) && !EDITOR_FILE.test(basename(path)));
    const isNoData = (path: string): boolean =>
      EDITOR_FILE.test(basename(path)) ||
      (TOOL_FILE.test(basename(path)) && !isInside(tests, path)) ||
      reports.includes(path);
    return [...files, ...links, ...fixtures.flatMap((folder) => this.#filesIn(folder, [], tests))].filter(
      (path) => !isNoData(path),
    );
  }

  #find(dir: string, globs: readonly string[]): string[] {
    return new Globs(dir, globs, { dot: true })
      .find({ track: this.setting.track })
      .map((path) => join(dir, path));
  }

  /** A file's contents and whether it may be run, or where a link to a folder leads. */
  #stateOf(path: string): string | undefined {
    const stats = status(path);
    if (stats?.isDirectory()) return posixRelative(dirname(path), realpathSync(path));
    return stats && `${this.setting.hash(path)?.digest} ${stats.mode & 0o100}`;
  }

  #set(identity: unknown, list: () => Named): FileSet {
    const key = JSON.stringify(identity);
    const known = this.#sets.get(key);
    if (known) return known;
    const files = [...list()];
    for (const [path] of files) this.setting.track(path);
    const digests = new Map(files.map(([path]) => [path, this.#stateOf(path)]));
    const set = {
      digests,
      digest: digestData(Object.fromEntries(files.map(([path, name]) => [name, digests.get(path)]))),
    };
    this.#sets.set(key, set);
    return set;
  }
}

/** A file in which two readings of one suite's data differ. */
export function findChange(before: readonly FileSet[], after: readonly FileSet[]): string | undefined {
  return before.flatMap(({ digest, digests }, index) => {
    const now = after[index] as FileSet;
    if (digest === now.digest) return [];
    return [...digests.keys(), ...now.digests.keys()].filter(
      (path) => digests.get(path) !== now.digests.get(path),
    );
  })[0];
}

const isDart = (path: string): boolean => path.endsWith(".dart");

function named(dir: string, paths: readonly string[], prefix = ""): Named {
  return new Map(paths.map((path) => [path, prefix + posixRelative(dir, path)]));
}

function filter(files: Named, keep: (path: string) => boolean): Named {
  return new Map([...files].filter(([path]) => keep(path)));
}
