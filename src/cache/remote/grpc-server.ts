import { encodeAction } from "../../remote/action.ts";
import type { Blob, Digest } from "../../remote/blob.ts";
import type { Connection } from "../../remote/connection.ts";
import { ServerFault } from "../../remote/faults.ts";
import type { Message } from "../../remote/messages.ts";
import { type GrpcServer, serverName } from "../../remote/settings.ts";
import type { Storage } from "../../remote/storage.ts";
import type { CacheServer } from "./cache-server.ts";
import { TimeBudget } from "./time-budget.ts";

interface Client {
  readonly connection: Connection;
  readonly storage: Storage;
}

/** The action cache and the storage of the Remote Execution API. Downloads and uploads each have `timeoutSeconds`, in all. */
export class GrpcCacheServer implements CacheServer {
  readonly name: string;
  readonly #downloads: TimeBudget;
  readonly #uploads: TimeBudget;
  #client: Promise<Client> | undefined;

  constructor(
    private readonly server: GrpcServer,
    private readonly signal: AbortSignal,
  ) {
    this.name = serverName(server.url);
    this.#downloads = new TimeBudget(server.timeoutSeconds);
    this.#uploads = new TimeBudget(server.timeoutSeconds);
  }

  getResult(key: string): Promise<Message<"ActionResult"> | undefined> {
    const request = { instanceName: this.server.instance, actionDigest: actionOf(key).digest };
    return this.#request(this.#downloads, ({ connection }, signal) =>
      connection.ask("GetActionResult", request, signal).catch(unlessMissing),
    );
  }

  putResult(key: string, actionResult: Message<"ActionResult">): Promise<void> {
    const { digest: actionDigest, blobs } = actionOf(key);
    const instanceName = this.server.instance;
    return this.#request(this.#uploads, async ({ connection, storage }, signal) => {
      await storage.upload(blobs, signal);
      await connection.ask("UpdateActionResult", { instanceName, actionDigest, actionResult }, signal);
    });
  }

  getBlob(digest: Digest, take: (piece: Uint8Array) => unknown): Promise<boolean> {
    return this.#request(this.#downloads, ({ storage }, signal) =>
      storage.download(digest, take, signal).then(
        () => true,
        (error) => unlessMissing(error) ?? false,
      ),
    );
  }

  putBlobs(blobs: readonly Blob[]): Promise<void> {
    return this.#request(this.#uploads, ({ storage }, signal) => storage.upload(blobs, signal));
  }

  async close(): Promise<void> {
    (await this.#client?.catch(() => undefined))?.connection.close();
  }

  async #request<T>(
    budget: TimeBudget,
    send: (client: Client, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    // A build that finds everything in the local cache never loads gRPC.
    this.#client ??= connect(this.server);
    const client = await this.#client;
    return budget.during(() => send(client, AbortSignal.any([this.signal, budget.signal])));
  }
}

async function connect(server: GrpcServer): Promise<Client> {
  const [{ Connection }, { Storage }] = await Promise.all([
    import("../../remote/connection.ts"),
    import("../../remote/storage.ts"),
  ]);
  const connection = new Connection(server);
  return { connection, storage: new Storage(connection) };
}

/** The API keeps a result only under the digest of an action that it has. This one stands for the key, and never runs. */
function actionOf(key: string): ReturnType<typeof encodeAction> {
  return encodeAction({ argv: ["dart-build", key], inputs: new Map() });
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof ServerFault && error.status === "NOT_FOUND")) throw error;
}
