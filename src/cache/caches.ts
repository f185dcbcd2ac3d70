import type { ResolvedOptions } from "../config/options.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import { enforceLimit } from "./eviction.ts";
import { FileDigests } from "./file-digests.ts";
import { LocalStore } from "./local-store.ts";
import { ProjectState } from "./project-state.ts";
import { StepCache } from "./steps/step-cache.ts";
import type { Store } from "./store.ts";

/** Everything that one build remembers from earlier ones. With the cache off, it reads and writes nothing. */
export class Caches {
  readonly state: ProjectState;
  readonly digests: FileDigests;
  readonly steps: StepCache | undefined;
  readonly #local: LocalStore | undefined;

  constructor(
    private readonly options: ResolvedOptions,
    projectRoot: string,
    signal: AbortSignal,
    warn: (diagnostic: Diagnostic) => void,
  ) {
    const dir = options.cache && !options.dryRun ? options.cacheDir : undefined;
    this.state = new ProjectState(dir, projectRoot);
    this.digests = new FileDigests(this.state);
    this.#local = dir === undefined ? undefined : new LocalStore(dir, warn);
    this.steps = this.#local && new StepCache(this.#local, this.state, openRemote(options, signal, warn));
  }

  close(): void {
    this.digests.save();
    const { cacheDir, cacheMaxSize } = this.options;
    if (this.#local) enforceLimit(cacheDir, cacheMaxSize, this.#local.bytesWritten + this.state.bytesWritten);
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
