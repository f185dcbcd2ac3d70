import type { ResolvedOptions } from "../config/options.ts";
import { isGrpc } from "../remote/settings.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { makePrivateFolder } from "../system/files/private-folder.ts";
import { enforceLimit } from "./eviction.ts";
import { FileDigests, type KnownDigests } from "./file-digests.ts";
import { cacheRoot, cacheWriteFailed, LocalStore } from "./local-store.ts";
import { ProjectState } from "./project-state.ts";
import { Records } from "./records.ts";
import type { RemoteStore } from "./remote/remote-store.ts";
import { StepCache } from "./steps/step-cache.ts";

/** Everything that one build remembers from earlier ones. With the cache off, it reads and writes nothing. */
export class Caches {
  readonly state: ProjectState;
  readonly digests: FileDigests;
  readonly steps: StepCache | undefined;
  readonly records: Records;
  readonly localRecords: Records;
  readonly #local: LocalStore | undefined;
  readonly #remote: Promise<RemoteStore | undefined>;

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
    this.#remote = remote;
    this.steps = enabled ? new StepCache(this.#local, this.state, remote) : undefined;
    this.records = new Records(remote.then((store) => [this.#local ?? [], store ?? []].flat()));
    this.localRecords = new Records(Promise.resolve([this.#local ?? []].flat()));
  }

  close(): void {
    this.digests.save();
    const { cacheDir, cacheMaxSize } = this.options;
    if (this.#local) enforceLimit(cacheDir, cacheMaxSize, this.#local.bytesWritten + this.state.bytesWritten);
    void this.#remote.then((remote) => remote?.close());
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
): Promise<RemoteStore | undefined> {
  if (!remoteCache || offline) return undefined;
  const { RemoteStore } = await import("./remote/remote-store.ts");
  const { url, timeoutSeconds } = remoteCache;
  const server = isGrpc(url)
    ? new (await import("./remote/grpc-server.ts")).GrpcCacheServer(remoteCache, signal)
    : new (await import("./remote/http-server.ts")).HttpCacheServer(url, timeoutSeconds, env, signal);
  // Requests that a failed or interrupted build cut short are not the server's fault.
  return new RemoteStore(server, remoteCache.upload, (diagnostic) => signal.aborted || warn(diagnostic));
}
