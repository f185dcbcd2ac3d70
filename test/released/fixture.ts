import { cpSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../support/files.ts";

export const fixture = (name: string) => join(import.meta.dirname, "fixtures", name);

/** Copies a stored folder into `dir`, so that a test may change it. */
export function copyOf(name: string, dir = tempDir()) {
  cpSync(fixture(name), dir, { recursive: true });
  return dir;
}
