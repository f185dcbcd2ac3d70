import { copyFileSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { Globs } from "./globs.ts";
import { linkStatus, status } from "./status.ts";

/**
 * Makes the files of `folder` readable at `mirror`, through a link. Where no link works, the files that match `globs`
 * are copied instead, and the next call copies them again.
 */
export function mirrorFolder(folder: string, mirror: string, globs: readonly string[]): void {
  const existing = linkStatus(mirror);
  if (existing?.isSymbolicLink()) return;
  // On Windows, a junction needs no special rights, but only a symbolic link can lead to a network drive.
  if (!existing && (tryLink(folder, mirror, "junction") || tryLink(folder, mirror, "dir"))) return;
  rmSync(mirror, { recursive: true, force: true });
  for (const file of new Globs(folder, globs).find()) {
    mkdirSync(dirname(join(mirror, file)), { recursive: true });
    copyFileSync(join(folder, file), join(mirror, file));
  }
}

function tryLink(folder: string, link: string, type: "junction" | "dir"): boolean {
  try {
    symlinkSync(folder, link, type);
  } catch {
    return false;
  }
  // Windows also makes links that it then refuses to follow.
  if (status(link)) return true;
  rmSync(link, { force: true });
  return false;
}
