import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { PortablePaths } from "../../cache/steps/portable.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Globs } from "../../plugins/generate/index.ts";
import type { HashedFile } from "../../system/digest.ts";
import { digestData } from "../../system/digest.ts";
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

/** A digest of the suite's text, of the runner's configuration and `shared` files, and of what `testData` declares. */
export function dataDigest(
  suite: Suite,
  { files }: RunnerSettings,
  shared: readonly DataFiles[],
  build: Build,
): string {
  const { baseDir, testData = [] } = build.options;
  const { root } = build.project;
  const name = posixRelative(baseDir, join(root, suite.path));
  const globs = Array.isArray(testData)
    ? testData
    : Object.entries(testData).flatMap(([suites, data]) =>
        new Globs(baseDir, [suites]).has(name) ? data : [],
      );
  const digests = ({ dir, globs }: DataFiles): unknown =>
    new Globs(dir, globs, { dot: true })
      .find({ track: (path) => build.track(path), avoid: [] })
      .map((path) => [path, build.file(join(dir, path))]);
  return digestData([
    [join(root, suite.path), ...files].map((file) => isFile(file) && build.file(file)),
    shared.map(digests),
    digests({ dir: baseDir, globs }),
  ]);
}
