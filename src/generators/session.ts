import { join } from "node:path";
import type { Build } from "../core/build.ts";
import { BuildError } from "../system/diagnostics/diagnostic.ts";
import { digestOf } from "../system/digest.ts";
import { findUp } from "../system/files/paths.ts";
import { SharedLock } from "../system/files/shared-lock.ts";
import { Backups } from "./backups.ts";
import { type Generator, reachOf } from "./generator.ts";
import { recoverKilledRuns } from "./interruption.ts";
import { Ledger, type Listing } from "./ledger.ts";
import { stateFolder } from "./state-folder.ts";

/** What the generators of one pub workspace, or of one package outside any, have in common. */
export interface Workspace {
  readonly stateDir: string;
  readonly lock: SharedLock;
  readonly ledger: Ledger;
  readonly backups: Backups;
}

/** Lists the workspaces whose locks are held by the builds that started this one, through their generators. */
const HELD = "DART_BUILD_GENERATING";

/** The targets of a pass have one signal. */
const sessions = new WeakMap<AbortSignal, Session>();

/**
 * The generation of one pass. It locks its workspaces as their writer while the generators run, and as a reader until it
 * is closed, so that no other build changes a generated file before this one has compiled it.
 */
export class Session {
  readonly #generators: Generator[] = [];
  readonly #locks: SharedLock[] = [];
  readonly #workspaces = new Map<string, Workspace>();
  /** The first target's generation serves them all. */
  isDone = false;

  static of(build: Build): Session {
    const session = sessions.get(build.signal) ?? new Session(build);
    sessions.set(build.signal, session);
    return session;
  }

  private constructor(private readonly build: Build) {
    build.defer(() => this.close());
  }

  get listing(): Listing {
    const { options, project } = this.build;
    return {
      configDir: options.baseDir,
      configFile: options.configFile,
      projectRoot: project.root,
      generators: this.#generators,
    };
  }

  /** For a generator, in case it starts another build. */
  get variables(): Record<string, string> {
    const held = [...heldByCallers(), ...[...this.#workspaces.keys()].map((root) => digestOf(root))];
    return held.length > 0 ? { [HELD]: held.join(" ") } : {};
  }

  /** Whether a generator started this build. */
  get isInsideGenerator(): boolean {
    return heldByCallers().length > 0;
  }

  /** Every generator is added before the first one runs. */
  add(generators: readonly Generator[]): void {
    this.#generators.push(...generators);
  }

  workspaceOf(generator: Generator): Promise<Workspace> {
    return this.workspaceAt(this.#rootOf(generator));
  }

  /** Only the first call may name a workspace that has none of the generators. */
  async workspaceAt(wanted: string): Promise<Workspace> {
    // All at once and in order, so that two builds cannot each hold what the other needs.
    if (this.#workspaces.size === 0)
      for (const root of new Set([wanted, ...this.#generators.map((each) => this.#rootOf(each))].sort()))
        this.#workspaces.set(root, await this.#lock(root));
    return this.#workspaces.get(wanted) as Workspace;
  }

  finishGenerating(): void {
    this.isDone = true;
    for (const lock of this.#locks) lock.downgrade(this.#generators.map(reachOf));
  }

  close(): void {
    for (const lock of this.#locks) lock.release();
  }

  #rootOf({ cwd }: Generator): string {
    return findUp(".dart_tool/package_config.json", cwd) ?? this.build.project.workspaceRoot;
  }

  async #lock(root: string): Promise<Workspace> {
    const stateDir = stateFolder(root);
    const lock = new SharedLock(join(stateDir, "lock"));
    this.#locks.push(lock);
    if (heldByCallers().includes(digestOf(root))) {
      throw new BuildError({
        code: "generator-nested",
        message: `A generator started this build, which has generators in ${root} too. Each would wait for the other.`,
        hint: "Run this build before the other one, or give it a config without generators.",
      });
    }
    if (!lock.tryAcquire()) await waitVisibly(this.build, (signal) => lock.acquire(signal));
    const ledger = new Ledger(root);
    recoverKilledRuns(ledger, stateDir);
    return { stateDir, lock, ledger, backups: new Backups(join(stateDir, "backup")) };
  }
}

function heldByCallers(): string[] {
  return process.env[HELD]?.split(" ") ?? [];
}

/** Most waits are for another build's look at the cache, and are too short to mention. */
const QUIET_WAIT_MS = 1000;

export async function waitVisibly(build: Build, wait: (signal: AbortSignal) => Promise<void>): Promise<void> {
  try {
    await wait(AbortSignal.any([build.signal, AbortSignal.timeout(QUIET_WAIT_MS)]));
  } catch {
    await build.step({ name: "wait for another build", cache: false, run: ({ signal }) => wait(signal) });
  }
}
