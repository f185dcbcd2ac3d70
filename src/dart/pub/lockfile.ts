import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { readYamlFile } from "../project/yaml-file.ts";

type Locked = Readonly<
  Record<string, { version?: string; source?: string; description?: unknown } | undefined>
>;

const CHANGES_SHOWN = 10;

/** Notes how the lock file is now. The result gives a warning if it has changed since; a new one is no change. */
export function watchLockfile(file: string): () => Diagnostic | undefined {
  if (!isFile(file)) return () => undefined;
  const [bytes, before] = [readFileSync(file), readLocked(file)];
  return () => {
    if (isFile(file) && readFileSync(file).equals(bytes)) return undefined;
    const changes = describeChanges(before, readLocked(file));
    const more = changes.length > CHANGES_SHOWN ? `, and ${changes.length - CHANGES_SHOWN} more` : "";
    const details = changes.length > 0 ? `: ${changes.slice(0, CHANGES_SHOWN).join(", ")}${more}` : "";
    return {
      code: "lockfile-changed",
      severity: "warning",
      message: `Resolving the packages changed pubspec.lock${details}.`,
      hint: "Review and commit it. To fail instead, as CI should, pass --enforce-lockfile.",
      location: { file },
    };
  };
}

function readLocked(file: string): Locked {
  try {
    return Object(readYamlFile(file).value.packages);
  } catch {
    // Pub says what is wrong with it.
    return {};
  }
}

function describeChanges(before: Locked, after: Locked): string[] {
  return Object.keys({ ...before, ...after })
    .sort()
    .flatMap((name) => {
      const [old, now] = [before[name], after[name]];
      if (!old) return `${name} ${now?.version} added`;
      if (!now) return `${name} removed`;
      if (old.version !== now.version) return `${name} ${old.version} to ${now.version}`;
      return isDeepStrictEqual(old.description, now.description) ? [] : `${name} from another source`;
    });
}
