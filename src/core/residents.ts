import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digestData } from "../system/digest.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import type { Resident, Verdict } from "./resident.ts";

interface Slot {
  readonly key: string;
  readonly dir: string;
  readonly resident: Resident;
}

/** What a builder keeps for its plugins between passes. */
export class Residents {
  readonly #slots = new Map<string, Slot>();
  #root: string | undefined;

  constructor(private readonly onBroken: (error: Error) => void) {}

  /** The resident of this name, started anew if its key has changed. */
  async keep<T extends Resident>(
    name: string,
    key: unknown,
    start: (dir: string) => T | Promise<T>,
  ): Promise<T> {
    const digest = digestData(key);
    const kept = this.#slots.get(name);
    if (kept?.key === digest) return kept.resident as T;
    await this.#end(name);
    this.#root ??= createScratch(tmpdir(), "dart-build-");
    const dir = mkdtempSync(join(this.#root, "kept-"));
    const resident = await start(dir);
    this.#slots.set(name, { key: digest, dir, resident });
    void resident.broken?.then((error) => {
      if (this.#slots.get(name)?.resident !== resident) return;
      this.#slots.delete(name);
      this.onBroken(error);
    });
    return resident;
  }

  async settle(verdict: Verdict): Promise<void> {
    for (const { resident } of this.#slots.values()) await resident.settle?.(verdict);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#slots.keys()].map((name) => this.#end(name)));
    if (this.#root) removeScratch(this.#root);
    this.#root = undefined;
  }

  async #end(name: string): Promise<void> {
    const slot = this.#slots.get(name);
    if (!slot) return;
    this.#slots.delete(name);
    await slot.resident.close?.();
    removeScratch(slot.dir);
  }
}
