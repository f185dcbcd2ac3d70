import { join } from "node:path";
import * as z from "zod/mini";
import { Caches } from "../../cache/caches.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import { readPubspec } from "../../dart/project/pubspec.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { digestData, type HashedFile } from "../../system/digest.ts";

/**
 * What the caches know of a package's suites. A pass is recorded under a key that holds the time of the suite's last
 * failure. So a failure revokes every earlier pass, whatever its arguments were and whichever cache has it.
 */
export class Passes {
  readonly #caches: Caches;
  readonly #packageName: string;
  readonly #failedAt = new Map<string, number>();

  constructor(
    options: ResolvedOptions,
    root: string,
    signal: AbortSignal | undefined,
    warn: (diagnostic: Diagnostic) => void,
  ) {
    this.#caches = new Caches(options, root, signal ?? new AbortController().signal, warn);
    this.#packageName = readPubspec(join(root, "pubspec.yaml")).name;
  }

  /** @param inputs All that the suite's result is taken to depend on. */
  async keyOf(suite: string, inputs: unknown): Promise<string> {
    const failedAt = this.#failedAt.get(suite) ?? (await this.#lastFailure(suite));
    this.#failedAt.set(suite, failedAt);
    return digestData(["passed", suite, inputs, failedAt]);
  }

  async has(key: string): Promise<boolean> {
    return (await this.#caches.records.get(key, z.boolean())) === true;
  }

  add(key: string): Promise<void> {
    return this.#caches.records.put(key, true);
  }

  /** The time must grow, even if this machine's clock is behind that of the last failure. */
  async revoke(suite: string): Promise<void> {
    const time = Math.max(Date.now(), (await this.#lastFailure(suite)) + 1);
    await this.#caches.records.put(this.#failureKey(suite), time);
  }

  hash(path: string): HashedFile | undefined {
    return this.#caches.digests.ofFile(path);
  }

  close(): void {
    this.#caches.close();
  }

  async #lastFailure(suite: string): Promise<number> {
    return Math.max(0, ...(await this.#caches.records.getAll(this.#failureKey(suite), z.int())));
  }

  #failureKey(suite: string): string {
    return digestData(["failed", this.#packageName, suite]);
  }
}
