import { fingerprint, status } from "../system/files/status.ts";
import { FileStates } from "../system/watch/file-states.ts";

/** What has changed on disk since the last pass whose kernel was accepted. */
export class Changes {
  readonly #states = new FileStates();
  readonly #pending = new Set<string>();
  readonly #pinned = new Set<string>();
  readonly #written = new Map<string, string>();

  /** Every file and folder that is being followed. */
  get inputs(): Iterable<string> {
    return this.#states.paths;
  }

  get pending(): string[] {
    return [...this.#pending];
  }

  /** A changed file that the running program cannot take in a reload. */
  get pinnedChange(): string | undefined {
    return this.pending.find((path) => this.#pinned.has(path));
  }

  /** Looks at the disk. `known` counts as changed in any case. */
  look(known: readonly string[] = []): void {
    for (const path of [...known, ...this.#states.takeChanges()]) this.#pending.add(path);
  }

  /** A plugin that is not incremental has read this file, so its work on the whole program depends on it. */
  pin(path: string): void {
    this.#pinned.add(path);
  }

  /** A plugin has generated this file, in time for the pass's compiler. */
  wrote(path: string): void {
    this.#written.set(path, fingerprint(status(path)));
    if (!this.#states.has(path)) this.#pending.add(path);
  }

  /** Whether a file is still as a plugin left it. */
  isAsWritten(path: string): boolean {
    return this.#written.has(path) && this.#written.get(path) === fingerprint(status(path));
  }

  /** Follows what a pass has read. One that failed or only reloaded has not come across every input. */
  follow(inputs: Iterable<string>, readAt: number, complete: boolean): void {
    const known = new Set(this.inputs);
    this.#states.replace(complete ? inputs : [...known, ...inputs], readAt);
    this.#states.ignoreOwnWrites((path) => !known.has(path) && this.isAsWritten(path));
  }

  accept(): void {
    this.#pending.clear();
  }
}
