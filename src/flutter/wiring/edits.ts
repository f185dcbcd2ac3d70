import { isUtf8 } from "node:buffer";
import {
  accessSync,
  constants,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmdirSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { hashFile } from "../../system/digest.ts";
import { isFile } from "../../system/files/paths.ts";
import { notUtf8 } from "../../system/files/text.ts";
import { Transaction } from "../../system/files/transaction.ts";

/** A change of one file. A text is undefined where there is no file. */
export interface Edit {
  readonly file: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
  /** A file that is not UTF-8 is taken byte for byte, so that the rest of it stays as it is. */
  readonly encoding: "utf8" | "latin1";
}

/** An edit that changes nothing yet. */
export function openFile(file: string): Edit {
  const bytes = isFile(file) ? readFileSync(file) : undefined;
  if (bytes?.includes(0)) throw new UsageError({ code: "wiring-failed", ...notUtf8(file) });
  const encoding = bytes && !isUtf8(bytes) ? "latin1" : "utf8";
  const text = bytes?.toString(encoding);
  return { file, before: text, after: text, encoding };
}

/** Makes all of the edits in the app at `root`, or none. */
export function applyEdits(root: string, edits: readonly Edit[]): void {
  for (const { file, before } of edits) {
    // The user may have saved one while the question was open.
    if (openFile(file).before !== before) {
      throw new UsageError({
        code: "wiring-failed",
        message: `Nothing was changed, since ${file} has been saved in the meantime.`,
        hint: "Run the command again.",
      });
    }
    // A rename would replace even a read-only file.
    if (before !== undefined) accessSync(file, constants.W_OK);
  }
  const backupDir = mkdtempSync(join(root, ".dart-build-"));
  try {
    Transaction.run(backupDir, (transaction) => {
      for (const { file, before, after, encoding } of edits) {
        const restorable = before === undefined ? [] : [hashFile(file).digest];
        if (after === undefined) transaction.remove(file, restorable);
        else transaction.write(file, Buffer.from(after, encoding), restorable);
      }
    });
    for (const { file, after } of edits) if (after === undefined) removeEmptyFolders(dirname(file));
  } finally {
    // If even the roll-back failed, the originals are in there.
    if (readdirSync(backupDir).length === 0) rmdirSync(backupDir);
  }
}

function removeEmptyFolders(dir: string): void {
  if (!existsSync(dir) || readdirSync(dir).length > 0) return;
  rmdirSync(dir);
  removeEmptyFolders(dirname(dir));
}
