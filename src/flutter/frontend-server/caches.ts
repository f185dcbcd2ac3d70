import { randomUUID } from "node:crypto";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { FrontendArguments } from "../../plugins/frontend/index.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { distPath } from "../../system/installation.ts";
import { isDigest, STAMP } from "../starter.ts";
import { resolvePathOrUri } from "../whole-program.ts";

/** What a depfile must list besides the files that the compile read, so that Flutter never keeps a stale kernel. */
export function guardInputs(
  args: FrontendArguments,
  inputs: readonly string[],
  project: string | undefined,
): string[] {
  // The launcher holds a digest of dart-build's code, so Flutter notices an upgrade.
  const launcher = distPath("launcher.cjs");
  // Flutter follows only files. It takes a stamp to show that a config was added, and nothing shows a folder's new file.
  const hasFolder = inputs.some((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  if (isDigest(args.defines[STAMP]) && !hasFolder) return [launcher];
  // Flutter compiles every time while an input is missing.
  const always = [launcher, distPath("always-out-of-date")];
  if (project === undefined || args.value("target") !== "flutter") return always;
  // Gradle does so while an input changes under its task. Flutter hides those in .dart_tool from it.
  const tripwire = join(project, "build", "dart-build.tripwire");
  writeAtomically(tripwire, randomUUID());
  return [...always, tripwire];
}

/**
 * Flutter copies a resident compiler's output to this file, and starts its own compiler from it in a later plain run.
 * Only a stamp gives the copy a name of its own, so without one it must go when the session ends.
 */
export function dropSharedState(args: FrontendArguments): void {
  const state = args.value("initialize-from-dill");
  if (args.defines[STAMP] === undefined && state && /\bcache\.dill(\.track\.dill)?$/.test(state))
    rmSync(resolvePathOrUri(state), { force: true });
}
