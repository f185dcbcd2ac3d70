import type { Secrets } from "../../system/secrets.ts";
import type { ProjectState } from "../project-state.ts";
import type { Store } from "../store.ts";
import { Entries, type Latest, type Lineage, type Run, resultKey, type StoredRun } from "./entries.ts";
import type { StepKey } from "./key.ts";
import type { KeyContext } from "./observations.ts";
import { encodeOutcome } from "./outcome.ts";
import { RemotePolicy } from "./remote-policy.ts";
import { concealSecrets, revealSecrets } from "./secret-digests.ts";
import type { Step } from "./step.ts";

/** The build and the step that an entry is read or written for. */
export interface CacheClient extends KeyContext {
  /** Entries hold digests in their place. */
  readonly secrets?: Secrets;
  /** What the step declares, which decides what it may exchange with the remote cache. */
  readonly step?: Pick<Step<unknown>, "inputs" | "schema" | "passEnv">;
  /** Whether the build or the step has secrets by now. Its entries in the remote cache are then encrypted. */
  readonly hasSecrets?: () => boolean;
  /** Holds uploads back until the build has succeeded, since a plugin may yet make defines of its step's result. */
  readonly uploadsLate?: boolean;
}

/** Decides which of the local and the remote cache a step's run is read from and written to. */
export class StepCache {
  readonly #writes: Promise<unknown>[] = [];
  /** Each stores a result that was downloaded, or made from a seed. */
  readonly #downloads: (() => Promise<unknown>)[] = [];
  /** Each stores a result that a worker had a part in. */
  readonly #fromWorkers: (() => Promise<unknown>)[] = [];
  readonly #lateUploads: (() => Promise<unknown>)[] = [];

  constructor(
    private readonly local: Store | undefined,
    private readonly state: ProjectState,
    private readonly remote: Promise<Store | undefined>,
  ) {}

  /** Looks on this machine. On a hit, the result's files are in `dir`, and have been checked. */
  async restore(key: string, dir: string, client: CacheClient): Promise<Run | undefined> {
    const run = await this.#local(client)?.find(key, dir);
    // The server lacks a result that was built before the server was set up.
    if (run) this.#writes.push(this.#upload(client, (remote) => remote.saveIfAbsent(key, run)));
    return run;
  }

  /** Looks in the remote cache. A hit reaches the local cache only through `keepDownloads`. */
  async download(key: string, dir: string, client: CacheClient): Promise<Run | undefined> {
    const isEncrypted = client.hasSecrets?.() === true;
    let run = await (await this.#remote(client, isEncrypted))?.find(key, dir);
    // A result that no secret went into serves builds with and without them. The result of a user's code may be either.
    if (isEncrypted || client.step?.passEnv || client.uploadsLate)
      run ??= await (await this.#remote(client, !isEncrypted))?.find(key, dir);
    if (run) this.#downloads.push(async () => this.#local(client)?.save(key, run));
    return run;
  }

  /** Whether the build uses a result that has come from the remote cache and is not yet known to be good. */
  get hasDownloads(): boolean {
    return this.#downloads.length > 0;
  }

  /** Call this once the build has succeeded. Until then, what another machine has sent may yet prove to be bad. */
  keepDownloads(): void {
    const waiting = [...this.#downloads.splice(0), ...this.#fromWorkers.splice(0)];
    this.#writes.push(...waiting.map((keep) => keep()));
    this.#writes.push(...this.#lateUploads.splice(0).map((upload) => upload()));
  }

  noteLatest(key: StepKey, run: Run, { secrets }: CacheClient): void {
    for (const lineage of lineagesOf(key)) {
      const name = `latest-${lineage.key}`;
      this.state.write(name, concealSecrets(name, latestOf(key, run), secrets));
    }
  }

  /** The run on this machine to start from: the step's own latest, or else a sibling's. */
  async latest(key: StepKey, dir: string, client: CacheClient): Promise<Run | undefined> {
    for (const lineage of lineagesOf(key)) {
      const name = `latest-${lineage.key}`;
      const latest = revealSecrets(name, this.state.read(name), client.secrets) as Latest | undefined;
      const run = latest && (await this.#local(client)?.restoreLatest(latest, lineage, dir));
      if (run) return run;
    }
    return undefined;
  }

  /** The run to start from on a machine that has none: the one that was last uploaded. */
  async seed({ lineage, seeds }: StepKey, dir: string, client: CacheClient): Promise<Run | undefined> {
    const run = seeds ? await (await this.#remote(client))?.findSeed(lineage, dir) : undefined;
    return run && { ...run, isSeed: true };
  }

  /** Keeps a result on this machine, where only `latest` finds it. */
  keep(key: string, dir: string, run: Run, client: CacheClient): void {
    const local = this.#local(client);
    if (local) this.#writes.push(local.saveResult(key, encodeRun(run, dir, client)));
  }

  /** Stores in the background, while the next step runs. If a worker or a seed had a part in it, it waits for `keepDownloads`. */
  save(key: StepKey, dir: string, run: Run, client: CacheClient, madeWith?: "worker" | "seed"): void {
    const stored = encodeRun(run, dir, client);
    const upload = async (remote: Entries): Promise<void> => {
      if ((await remote.save(key.digest, stored)) && key.seeds)
        await remote.saveSeed(key.lineage, latestOf(key, run));
    };
    const store = (): Promise<unknown> =>
      Promise.all([this.#local(client)?.save(key.digest, stored), this.#upload(client, upload)]);
    if (madeWith === "seed") this.#downloads.push(store);
    else if (madeWith === "worker") this.#fromWorkers.push(store);
    else this.#writes.push(store());
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writes);
  }

  async #upload(client: CacheClient, action: (remote: Entries) => Promise<void>): Promise<void> {
    const upload = async (): Promise<void> => {
      const remote = await this.#remote(client);
      if (remote) await action(remote);
    };
    if (client.uploadsLate) this.#lateUploads.push(upload);
    else await upload();
  }

  #local(client: CacheClient): Entries | undefined {
    return this.local && new Entries(this.local, client, client.secrets);
  }

  async #remote(client: CacheClient, isEncrypted = client.hasSecrets?.()): Promise<Entries | undefined> {
    const { step = {}, portable, secrets } = client;
    const remote = await this.remote;
    if (!remote) return undefined;
    const store = isEncrypted
      ? new (await import("../remote/encrypted-store.ts")).EncryptedStore(remote)
      : remote;
    return new Entries(store, client, secrets, new RemotePolicy(step, portable));
  }
}

function lineagesOf({ lineage, siblings }: StepKey): Lineage[] {
  return siblings ? [lineage, siblings] : [lineage];
}

function latestOf({ digest }: StepKey, { questions, answers }: Run): Latest {
  return { result: resultKey(digest, answers), questions, answers };
}

function encodeRun(run: Run, dir: string, { portable }: KeyContext): StoredRun {
  return { ...run, encoded: encodeOutcome(run.outcome, dir, portable) };
}
