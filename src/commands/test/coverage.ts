import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { findProject } from "../../dart/project/project.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import type { PackageResult } from "./request.ts";

const LCOV = "coverage/lcov.info";

/** Writes each package's coverage into its folder, and that of all the members that ran into their workspace's. */
export function writeCoverage(
  results: readonly PackageResult[],
  { mayBeEmpty }: { mayBeEmpty: boolean },
): void {
  const files = new Map(results.map(({ root, coverage }) => [root, coverage]));
  for (const { root, coverage } of results) {
    const { workspaceRoot } = findProject(root, join(root, "pubspec.yaml"));
    if (workspaceRoot === root) continue;
    // Flutter's paths count from the package.
    const moved = coverage.replace(/^SF:(.*?)(?=\r?$)/gm, (_, path: string) => `SF:${resolve(root, path)}`);
    files.set(workspaceRoot, (files.get(workspaceRoot) ?? "") + moved);
  }
  for (const [root, text] of files) writeAtomically(join(root, LCOV), text);
  const empty = results.filter(({ coverage }) => !/^DA:/m.test(coverage));
  // A member that holds only tests has nothing to cover.
  const culprit = empty.find(({ root }) => empty.length === results.length || existsSync(join(root, "lib")));
  if (mayBeEmpty || !culprit) return;
  throw new BuildError({
    code: "test-coverage-empty",
    message: "The tests passed, but the runner reported no line of code.",
    location: { file: join(culprit.root, LCOV) },
    hint: "Coverage counts the files in a package's lib folder that its own tests import by a package: URI.",
  });
}
