import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build, HashedFile } from "../../api.ts";
import { digestData } from "../../cache/digest.ts";
import { PortablePaths } from "../../cache/steps/portable.ts";
import { Globs } from "../../plugins/generate/index.ts";
import { isFile, posixRelative } from "../../project/paths.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import type { Suite } from "./suites.ts";

/** A debug kernel names its files by their real paths. This digest of it is the same in every checkout. */
export function portableDigest(kernel: HashedFile, build: Build): Promise<string> {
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

/** A digest of the runner's configuration, and of the files that `testData` declares for the suite. */
export function dataDigest(suite: Suite, { files }: RunnerSettings, build: Build): string {
  const { baseDir, testData = [] } = build.options;
  const name = posixRelative(baseDir, join(build.project.root, suite.path));
  const globs = Array.isArray(testData)
    ? testData
    : Object.entries(testData).flatMap(([suites, data]) =>
        new Globs(baseDir, [suites]).has(name) ? data : [],
      );
  const data = new Globs(baseDir, globs).find({ track: (path) => build.track(path), avoid: [] });
  return digestData([
    files.map((file) => isFile(file) && build.file(file)),
    data.map((path) => [path, build.file(path)]),
  ]);
}
