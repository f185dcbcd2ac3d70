import { chmodSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";

const GROUP_AND_OTHERS = 0o077;

/**
 * Makes `dir` if it is missing, and shuts other users out of it, and so out of all that it already holds.
 * Throws if the folder is open to others and belongs to another user. On Windows, it keeps its parent's access list.
 */
export function makePrivateFolder(dir: string): void {
  mkdirSync(dirname(dir), { recursive: true });
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const { mode, uid } = statSync(dir);
  if (process.platform === "win32" || (mode & GROUP_AND_OTHERS) === 0) return;
  try {
    chmodSync(dir, mode & ~GROUP_AND_OTHERS);
  } catch (error) {
    // The owner is refused only by a file system that is read-only or has no permissions.
    if (uid !== process.getuid?.()) throw new Error(`${dir} belongs to another user.`, { cause: error });
  }
}
