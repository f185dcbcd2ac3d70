import { join } from "node:path";
import * as z from "zod/mini";
import { Caches } from "../../cache/caches.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import { readPubspec } from "../../dart/project/pubspec.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { digestData, type HashedFile } from "../../system/digest.ts";

/**
 * What the caches know of a package's suites. A pass counts only if it began after the suite's last failure, whatever
 * the arguments of that failure were, and whichever cache knows of it.
 */
export class Passes {
  readonly #caches: Caches;
  /** A failure revokes a pass even if this run does not use the caches. */
  readonly #openAnyway: () => Caches;
  readonly #packageName: string;
  readonly #startedAt = Date.now();

  constructor(
    options: ResolvedOptions,
    root: string,
    signal: AbortSignal | undefined,
    warn: (diagnostic: Diagnostic) => void,
  ) {
    const open = (cache: boolean): Caches =>
      new Caches({ ...options, cache }, root, signal ?? new AbortController().signal, warn);
    this.#caches = open(options.cache);
    this.#openAnyway = () => (options.cache ? this.#caches : open(true));
    this.#packageName = readPubspec(join(root, "pubspec.yaml")).name;
  }

  /** @param key A digest of all that the suite's result is taken to depend on. */
  async has(suite: string, key: string): Promise<boolean> {
    const { records } = this.#caches;
    const nearest = await records.get(key, z.int());
    if (nearest === undefined) return false;
    const failedAt = await this.#lastFailure(suite);
    return nearest > failedAt || Math.max(...(await records.getAll(key, z.int()))) > failedAt;
  }

  /**
   * A run that is killed cannot say what failed. So here, each suite counts as failed from now on, until the function
   * that this gives is called.
   */
  async begin(suites: readonly string[]): Promise<() => Promise<unknown>> {
    const local = this.#caches.localRecords;
    const keys = suites.map((suite) => this.#recordKey("unfinished", suite));
    const before = await Promise.all(keys.map((key) => local.get(key, z.int())));
    await Promise.all(keys.map((key) => local.put(key, Date.now())));
    return () => Promise.all(keys.map((key, index) => local.put(key, before[index] ?? 0)));
  }

  add(key: string): Promise<void> {
    return this.#caches.records.put(key, this.#startedAt);
  }

  /** @param key That of the failed run, if it is known. Another machine's clock may be ahead, so its pass is overwritten too. */
  async revoke(suite: string, key?: string): Promise<void> {
    const caches = this.#openAnyway();
    await caches.records.put(this.#recordKey("failed", suite), Date.now());
    if (key) await caches.records.put(key, 0);
    if (caches !== this.#caches) caches.close();
  }

  hash(path: string): HashedFile | undefined {
    return this.#caches.digests.ofFile(path);
  }

  close(): void {
    this.#caches.close();
  }

  async #lastFailure(suite: string): Promise<number> {
    const { records, localRecords } = this.#caches;
    const unfinished = await localRecords.get(this.#recordKey("unfinished", suite), z.int());
    return Math.max(unfinished ?? 0, ...(await records.getAll(this.#recordKey("failed", suite), z.int())));
  }

  #recordKey(kind: "failed" | "unfinished", suite: string): string {
    return digestData([kind, this.#packageName, suite]);
  }
}
