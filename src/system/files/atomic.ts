import { randomBytes } from "node:crypto";
import { constants, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { copyFile, mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { renameWhenFree } from "./in-use.ts";

/** A free name beside `path`. It is short, since the name in `path` may be as long as a name can be. */
export function temporaryName(path: string): string {
  return join(dirname(path), `dart-build-${randomBytes(6).toString("hex")}.tmp`);
}

export function isTemporaryName(name: string): boolean {
  return /^dart-build-[\da-f]{12}\.tmp$/.test(name);
}

/** Readers see the old file or the new one, never a part. */
export function writeAtomically(path: string, content: string | Uint8Array): void {
  const temporary = temporaryName(path);
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(temporary, content);
    renameWhenFree(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

export async function copyAtomically(source: string, path: string): Promise<void> {
  const temporary = temporaryName(path);
  await mkdir(dirname(path), { recursive: true });
  try {
    await copyFile(source, temporary, constants.COPYFILE_FICLONE);
    renameWhenFree(temporary, path);
  } finally {
    await rm(temporary, { force: true });
  }
}
