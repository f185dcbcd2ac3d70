import { existsSync } from "node:fs";
import { join } from "node:path";
import { ancestors } from "../../system/files/paths.ts";

/** The nearest folder around `dir` that Git manages. */
export function findCheckout(dir: string): string | undefined {
  return [...ancestors(dir)].find((folder) => existsSync(join(folder, ".git")));
}
