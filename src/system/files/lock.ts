import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

/** A holder renews its lock; one that was killed loses it after this long. */
const STALE_MS = 5000;

/** Runs `action` while no other dart-build holds the lock at `path`. */
export async function withLock<T>(
  path: string,
  signal: AbortSignal,
  action: () => T | Promise<T>,
): Promise<T> {
  const { default: lockfile } = await import("proper-lockfile");
  mkdirSync(dirname(path), { recursive: true });
  const options = { lockfilePath: path, realpath: false, stale: STALE_MS, onCompromised: () => undefined };
  for (;;) {
    signal.throwIfAborted();
    const release = await lockfile.lock(path, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ELOCKED") throw error;
    });
    if (release) {
      try {
        return await action();
      } finally {
        await release().catch(() => undefined);
      }
    }
    await delay(50);
  }
}
