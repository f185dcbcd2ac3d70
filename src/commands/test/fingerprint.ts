import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PortablePaths } from "../../cache/steps/portable.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { HashedFile } from "../../system/digest.ts";
import { digestData } from "../../system/digest.ts";
import { Globs } from "../../system/files/globs.ts";
import { isFile, posixRelative } from "../../system/files/paths.ts";
import type { DataFiles } from "./runner.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import type { Suite } from "./suites.ts";

/** All the code that a suite runs. */
export async function codeOf(kernel: Kernel, build: Build): Promise<unknown> {
  const libraries = build.nativeAssets.map((asset) =>
    asset.link === "bundled" ? [asset.id, build.file(asset.path)] : asset,
  );
  return [await portableDigest(kernel.file, build), kernel.platform, libraries];
}

/** A debug kernel names its files by their real paths. This digest of it is the same in every checkout. */
function portableDigest(kernel: HashedFile, build: Build): Promise<string> {
  const { project, packages } = build;
  const roots = [{ name: "project", root: project.root }, ...packages.all].map(
    ({ name, root }, index) => [index ? `package:${name}` : name, pathToFileURL(root).href] as const,
  );
  return build.step({
    name: "digest the kernel",
    quiet: true,
    inputs: { kernel, roots },
    async run() {
      const { digestWith } = await import("../../kernel/binary/digest.ts");
      const paths = new PortablePaths(roots);
      return digestWith(readFileSync(kernel.path), (text) => paths.encode(text));
    },
  });
}

/** The files that a suite may read while it runs. */
export interface SuiteData {
  readonly files: readonly string[];
  readonly patterns: readonly DataFiles[];
}

/** The suite's own text, the runner's configuration and `shared` files, and what `testData` declares. */
export function dataOf(
  suite: Suite,
  { files }: RunnerSettings,
  shared: readonly DataFiles[],
  { options, project }: Build,
): SuiteData {
  const { baseDir, testData = [] } = options;
  const path = join(project.root, suite.path);
  const name = posixRelative(baseDir, path);
  const globs = Array.isArray(testData)
    ? testData
    : Object.entries(testData).flatMap(([suites, data]) =>
        new Globs(baseDir, [suites]).has(name) ? data : [],
      );
  return { files: [path, ...files], patterns: [...shared, { dir: baseDir, globs }] };
}

interface FileReader {
  track(path: string): void;
  file(path: string): HashedFile | undefined;
}

/** A digest of the data as it is on disk now. It is the same in every checkout. */
export function dataDigest({ files, patterns }: SuiteData, reader: FileReader): string {
  const matches = ({ dir, globs }: DataFiles): unknown =>
    new Globs(dir, globs, { dot: true })
      .find({ track: (path) => reader.track(path), avoid: [] })
      .map((path) => [path, reader.file(join(dir, path))]);
  return digestData([files.map((file) => isFile(file) && reader.file(file)), patterns.map(matches)]);
}

/** The key under which a suite's pass is recorded. `code` is from `codeOf`, and undefined if the suite did not compile. */
export function suiteKey(
  suite: Suite,
  code: unknown,
  data: string,
  { args }: RunnerSettings,
  build: Build,
): string {
  const vm = [build.target.name, build.file(build.sdks.dart.runtime), build.sdks.flutter?.version];
  return digestData(["passed", suite, code, vm, args, data]);
}
