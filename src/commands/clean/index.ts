/** `dart-build clean`: removes the files that a manifest shows to be dart-build's, and nothing else. */
import { readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserModules } from "../../config/modules.ts";
import { resolveSettings } from "../../config/resolve.ts";
import type { BuildOptions } from "../../config/schema.ts";
import { packageRootOf } from "../../dart/project/project.ts";
import { membersOf } from "../../dart/project/workspace.ts";
import { LOCK } from "../../output/folder.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { withLock } from "../../system/files/lock.ts";
import { ancestors, isInside } from "../../system/files/paths.ts";
import { linkStatus, status } from "../../system/files/status.ts";
import { ownedIn } from "./owned.ts";

export type CleanOptions = Pick<BuildOptions, "out" | "config" | "flavor" | "dryRun">;

export interface Cleaned {
  readonly removed: string[];
  bytes: number;
  readonly diagnostics: Diagnostic[];
}

const MODES = ["release", "profile", "debug"] as const;

export async function clean(options: CleanOptions): Promise<Cleaned> {
  const cleaned: Cleaned = { removed: [], bytes: 0, diagnostics: [] };
  const seen = new Set<string>();
  for (const [out, top] of await outputFolders(options)) {
    // Each of several programs has a folder of its own, with its targets in it.
    for (const home of [out, ...foldersIn(out)]) {
      for (const dir of foldersIn(home).filter((dir) => !seen.has(dir) && ownedIn(dir).ours.length > 0)) {
        seen.add(dir);
        const remove = (): string[] => removeOwned(dir, cleaned, options.dryRun);
        if (options.dryRun) remove();
        else removeEmptied(await withLock(join(home, LOCK), new AbortController().signal, remove), top);
      }
    }
  }
  return cleaned;
}

/** Each folder that a build writes to, and the highest folder that may go with it once it is empty. */
async function outputFolders({ out, config, flavor }: CleanOptions): Promise<Map<string, string>> {
  const folders = new Map<string, string>();
  const named = out === undefined ? [] : [resolve(out)];
  for (const root of out === undefined ? membersOf(packageRootOf(process.cwd())) : []) {
    for (const mode of MODES) {
      folders.set(join(root, "build", mode), join(root, "build"));
      const given = { mode, flavor, cwd: root, config: config && resolve(config) };
      const { options } = await resolveSettings(given, new UserModules());
      if (options.out !== undefined) named.push(options.out);
    }
  }
  for (const dir of named) if (!folders.has(dir)) folders.set(dir, dir);
  return folders;
}

function removeOwned(dir: string, cleaned: Cleaned, dryRun: boolean | undefined): string[] {
  const { ours, edited } = ownedIn(dir);
  for (const path of ours) {
    cleaned.bytes += linkStatus(path)?.size ?? 0;
    if (!dryRun) rmSync(path, { force: true });
    cleaned.removed.push(path);
  }
  for (const file of edited) {
    cleaned.diagnostics.push({
      code: "clean-kept-file",
      severity: "warning",
      message: "This file has changed since dart-build wrote it, so it stays.",
      hint: "Delete it yourself if it is of no use.",
      location: { file },
    });
  }
  return ours;
}

function removeEmptied(files: readonly string[], top: string): void {
  const folders = new Set(files.flatMap((file) => [...ancestors(dirname(file))]));
  for (const dir of [...folders].sort().reverse()) {
    const isOurs = isInside(top, dir) && !isInside(dir, process.cwd()) && linkStatus(dir)?.isDirectory();
    if (isOurs && readdirSync(dir).length === 0) rmdirSync(dir);
  }
}

/** Links are not followed. */
function foldersIn(dir: string): string[] {
  const entries = status(dir)?.isDirectory() ? readdirSync(dir, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(dir, name));
}
