import { join } from "node:path";
import { CodeCache } from "../../../cache/code-cache.ts";
import { digestOf } from "../../../system/digest.ts";
import { status } from "../../../system/files/status.ts";

/** For each checkout, the `.dart_tool` that it had when its hooks first ran. */
const firstSeen = new CodeCache("checkouts");

/**
 * Changes each time that the user deletes the `.dart_tool` in `root`, which is how they make `dart` run the hooks again.
 * It is empty until then, so that a new checkout shares the results of others.
 */
export function cleaningMark(root: string): string {
  const [name, current] = [digestOf(root + identityOf(root)), identityOf(join(root, ".dart_tool"))];
  const first = firstSeen.read(name)?.toString();
  if (first === undefined) firstSeen.write(name, Buffer.from(current));
  return first === undefined || first === current ? "" : current;
}

/** Differs for a folder that was deleted and made again. */
function identityOf(folder: string): string {
  const stats = status(folder);
  return `${stats?.ino}:${stats?.birthtimeMs}`;
}
