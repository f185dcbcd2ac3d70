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
  // Flutter tracks only files. It notices a new config only through the stamp, and never notices a new file in a folder.
  const hasFolder = inputs.some((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory());
  if (isDigest(args.defines[STAMP]) && !hasFolder) return [launcher];
  // Flutter compiles every time while an input is missing.
  const always = [launcher, distPath("always-out-of-date")];
  if (project === undefined || args.value("target") !== "flutter") return always;
  // Gradle reruns a task only if an input has changed, and Flutter does not report inputs in .dart_tool to it.
  const tripwire = join(project, "build", "dart-build.tripwire");
  writeAtomically(tripwire, randomUUID());
  return [...always, tripwire];
}

/**
 * Flutter copies a resident compiler's output to this file, and starts its own compiler from it in a later plain run.
 * Without a stamp, transformed and plain runs share that file, so it is deleted when the session ends.
 */
export function dropSharedState(args: FrontendArguments): void {
  const state = args.value("initialize-from-dill");
  if (args.defines[STAMP] === undefined && state && /\bcache\.dill(\.track\.dill)?$/.test(state))
    rmSync(resolvePathOrUri(state), { force: true });
}
