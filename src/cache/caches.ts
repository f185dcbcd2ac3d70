import type { ResolvedOptions } from "../config/options.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { makePrivateFolder } from "../system/files/private-folder.ts";
import { enforceLimit } from "./eviction.ts";
import { FileDigests, type KnownDigests } from "./file-digests.ts";
import { cacheRoot, cacheWriteFailed, LocalStore } from "./local-store.ts";
import { ProjectState } from "./project-state.ts";
import { Records } from "./records.ts";
import { StepCache } from "./steps/step-cache.ts";
import type { Store } from "./store.ts";

/** Everything that one build remembers from earlier ones. With the cache off, it reads and writes nothing. */
export class Caches {
  readonly state: ProjectState;
  readonly digests: FileDigests;
  readonly steps: StepCache | undefined;
  readonly records: Records;
  readonly localRecords: Records;
  readonly #local: LocalStore | undefined;

  constructor(
    private readonly options: ResolvedOptions,
    projectRoot: string,
    signal: AbortSignal,
    warn: (diagnostic: Diagnostic) => void,
    knownDigests?: KnownDigests,
  ) {
    const enabled = options.cache && !options.dryRun;
    const dir = enabled ? openFolder(options.cacheDir, warn) : undefined;
    this.state = new ProjectState(dir, projectRoot);
    this.digests = new FileDigests(this.state, enabled ? knownDigests : undefined);
    this.#local = dir === undefined ? undefined : new LocalStore(dir, warn);
    const remote = enabled ? openRemote(options, signal, warn) : Promise.resolve(undefined);
    this.steps = enabled ? new StepCache(this.#local, this.state, remote) : undefined;
    this.records = new Records(remote.then((store) => [this.#local ?? [], store ?? []].flat()));
    this.localRecords = new Records(Promise.resolve([this.#local ?? []].flat()));
  }

  close(): void {
    this.digests.save();
    const { cacheDir, cacheMaxSize } = this.options;
    if (this.#local) enforceLimit(cacheDir, cacheMaxSize, this.#local.bytesWritten + this.state.bytesWritten);
  }
}

/** The cache holds the user's code and defines, so a folder that cannot be kept from other users is not used. */
function openFolder(cacheDir: string, warn: (diagnostic: Diagnostic) => void): string | undefined {
  try {
    makePrivateFolder(cacheRoot(cacheDir));
    return cacheDir;
  } catch (error) {
    warn(cacheWriteFailed(error));
    return undefined;
  }
}

async function openRemote(
  { remoteCache, offline, env }: ResolvedOptions,
  signal: AbortSignal,
  warn: (diagnostic: Diagnostic) => void,
): Promise<Store | undefined> {
  if (!remoteCache || offline) return undefined;
  const [{ RemoteStore }, { Server }] = await Promise.all([
    import("./remote/remote-store.ts"),
    import("./remote/server.ts"),
  ]);
  const server = new Server(remoteCache.url, remoteCache.timeoutSeconds, env, signal);
  // Requests that a failed or interrupted build cut short are not the server's fault.
  return new RemoteStore(server, remoteCache.upload, (diagnostic) => signal.aborted || warn(diagnostic));
}
