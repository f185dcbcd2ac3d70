import { utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { status } from "../../system/files/status.ts";
import type { PackageConfig } from "../project/package-config.ts";

/**
 * Makes `dart run` accept packages that are known to be resolved. If a pubspec is newer than the lock file, or the lock
 * file newer than the package config, it would resolve them again, and it has no way to do so offline.
 */
export function markResolved({ file, all }: PackageConfig): void {
  if (!file) return;
  const modifiedAt = (path: string): number => status(path)?.mtimeMs ?? 0;
  const pubspecs = all.flatMap(({ root }) => [
    join(root, "pubspec.yaml"),
    join(root, "pubspec_overrides.yaml"),
  ]);
  let newest = Math.max(...pubspecs.map(modifiedAt));
  for (const path of [join(dirname(dirname(file)), "pubspec.lock"), file]) {
    if (status(path) && modifiedAt(path) < newest) {
      const time = new Date(Math.ceil(newest) + 1);
      utimesSync(path, time, time);
    }
    newest = Math.max(newest, modifiedAt(path));
  }
}
