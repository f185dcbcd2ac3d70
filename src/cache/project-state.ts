import { readFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../system/digest.ts";
import { writeAtomically } from "../system/files/atomic.ts";
import { markUsed } from "./last-use.ts";
import { cacheRoot } from "./local-store.ts";
import { seal, unseal } from "./sealed.ts";

/** What one checkout remembers between builds. All of it only saves time, so losing it is never an error. */
export class ProjectState {
  bytesWritten = 0;
  readonly #dir: string | undefined;

  /** Without a cache folder, nothing is remembered. */
  constructor(cacheDir: string | undefined, projectRoot: string) {
    this.#dir = cacheDir && join(cacheRoot(cacheDir), "projects", digestOf(projectRoot).slice(0, 16));
  }

  read<T>(name: string): T | undefined {
    return unseal(name, this.#text(name)) as T | undefined;
  }

  write(name: string, data: unknown): void {
    if (!this.#dir) return;
    const text = seal(name, data);
    if (this.#text(name) === text) return;
    try {
      writeAtomically(join(this.#dir, name), text);
      this.bytesWritten += text.length;
    } catch {
      // The store warns about a cache that cannot be written.
    }
  }

  #text(name: string): string {
    if (!this.#dir) return "";
    const path = join(this.#dir, name);
    markUsed(path);
    try {
      return readFileSync(path, "utf8");
    } catch {
      return "";
    }
  }
}
