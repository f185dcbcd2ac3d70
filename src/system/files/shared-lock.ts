import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { isInside } from "./paths.ts";
import { isRunning, MACHINE } from "./scratch.ts";
import { status } from "./status.ts";

const RENEW_MS = 2000;
/** A holder may block its event loop for many seconds. One that died on this machine is noticed at once, by its process id. */
const STALE_MS = 60_000;
const POLL_MS = 25;

type Role = "writer" | "reader";

/**
 * A lock between processes, for one writer or many readers. A holder starts as the writer, which keeps new holders out.
 * Before it changes a folder, it waits for the readers of that folder. Then it becomes a reader itself.
 * Each holder is a file in `dir`, and a reader's lists its folders.
 */
export class SharedLock {
  readonly #id = `${MACHINE}-${process.pid}-${randomBytes(4).toString("hex")}`;
  #claim: string | undefined;
  #renewal: NodeJS.Timeout | undefined;

  constructor(private readonly dir: string) {}

  /** Whether another holder is reading in `folder`. */
  isBeingRead(folder: string): boolean {
    const overlaps = (other: string): boolean => isInside(folder, other) || isInside(other, folder);
    return this.#claimsOfOthers("reader").some((claim) =>
      foldersOf(claim).some((path) => overlaps(join(this.dir, path))),
    );
  }

  /** Becomes the writer, unless there is one. Two that try at the same moment both fail. */
  tryAcquire(): boolean {
    this.#claimAs("writer");
    if (this.#claimsOfOthers("writer").length === 0) return true;
    this.release();
    return false;
  }

  async acquire(signal: AbortSignal): Promise<void> {
    while (!this.tryAcquire()) await pause(signal);
  }

  async waitForReaders(folder: string, signal: AbortSignal): Promise<void> {
    while (this.isBeingRead(folder)) await pause(signal);
  }

  /** Turns the writer into a reader of these folders. */
  downgrade(folders: readonly string[]): void {
    if (this.#claim) this.#claimAs("reader", folders);
  }

  release(): void {
    clearInterval(this.#renewal);
    if (this.#claim) rmSync(this.#claim, { force: true });
    this.#claim = undefined;
  }

  /** The new claim is made before the old one goes, so no other writer finds a gap. */
  #claimAs(role: Role, folders: readonly string[] = []): void {
    const claim = join(this.dir, `${role}-${this.#id}`);
    if (claim === this.#claim) return;
    mkdirSync(this.dir, { recursive: true });
    // Relative, since containers may mount one checkout in different places.
    writeFileSync(claim, folders.map((folder) => relative(this.dir, folder)).join("\0"));
    this.release();
    this.#claim = claim;
    this.#renewal = setInterval(renew, RENEW_MS, claim).unref();
  }

  /** Removes those whose holders have died. */
  #claimsOfOthers(role: Role): string[] {
    return readdirSync(this.dir).flatMap((name) => {
      if (!name.startsWith(`${role}-`) || name.endsWith(this.#id)) return [];
      const claim = join(this.dir, name);
      const [, machine, pid] = name.split("-");
      const isRenewed = Date.now() - (status(claim)?.mtimeMs ?? 0) < STALE_MS;
      if (isRenewed && (machine !== MACHINE || isRunning(Number(pid)))) return claim;
      rmSync(claim, { force: true });
      return [];
    });
  }
}

function foldersOf(claim: string): string[] {
  try {
    return readFileSync(claim, "utf8").split("\0");
  } catch {
    // The reader has just finished.
    return [];
  }
}

/** Its length varies, so that two waiters do not keep colliding. */
async function pause(signal: AbortSignal): Promise<void> {
  await delay(POLL_MS * (1 + Math.random()));
  signal.throwIfAborted();
}

function renew(claim: string): void {
  try {
    utimesSync(claim, new Date(), new Date());
  } catch {
    // Someone has deleted the folder.
  }
}
