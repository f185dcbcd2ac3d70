import { open } from "node:fs/promises";
import { blobOf, blobOfFile, checkDigest, type Digest } from "../../remote/blob.ts";
import { BadContent } from "../../remote/faults.ts";
import type { Message } from "../../remote/messages.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { digestOf, hashFile } from "../../system/digest.ts";
import { reasonOf } from "../../system/http.ts";
import { seal, unseal } from "../sealed.ts";
import { CACHE_FORMAT, type Store } from "../store.ts";
import type { CacheServer } from "./cache-server.ts";

/** The entry is one of the action's output files, so a server that checks results for completeness covers it too. */
const ENTRY_FILE = `dart-build-v${CACHE_FORMAT}.json`;
const MAX_ENTRY_BYTES = 64 * 1024 * 1024;

/** A cache on a server. After its first lasting fault, the build warns and stops using it. */
export class RemoteStore implements Store {
  #readable = true;
  #warned = false;

  constructor(
    private readonly server: CacheServer,
    public writable: boolean,
    private readonly warn: (diagnostic: Diagnostic) => void,
  ) {}

  read(key: string): Promise<unknown> {
    return this.#download(async () => {
      const result = await this.server.getResult(key);
      const digest = result && entryDigest(result);
      const pieces: Uint8Array[] = [];
      if (!digest || !(await this.server.getBlob(digest, (piece) => pieces.push(piece)))) return undefined;
      const bytes = Buffer.concat(pieces);
      const entry = digestOf(bytes) === digest.hash ? unseal(key, bytes.toString()) : undefined;
      if (entry === undefined) throw new BadContent("an entry is damaged, or belongs to another key");
      return entry;
    });
  }

  async fetch({ path, digest, size }: HashedFile): Promise<boolean> {
    const receive = async (): Promise<boolean> => {
      const handle = await open(path, "wx");
      const found = await this.server
        .getBlob({ hash: digest, sizeBytes: size }, (piece) => handle.writeFile(piece))
        .finally(() => handle.close());
      if (!found) return false;
      const file = hashFile(path);
      if (file.digest === digest && file.size === size) return true;
      throw new BadContent("a file does not match its digest");
    };
    return (await this.#download(receive)) ?? false;
  }

  async write(key: string, entry: unknown, files: readonly HashedFile[]): Promise<void> {
    if (!this.writable) return;
    const own = blobOf(Buffer.from(seal(key, entry)));
    const distinct = [...new Map(files.map((file) => [file.digest, blobOfFile(file)])).values()];
    const outputFiles = [
      { path: ENTRY_FILE, digest: own.digest },
      ...distinct.map(({ digest }) => ({ path: `files/${digest.hash}`, digest })),
    ];
    try {
      await this.server.putBlobs([own, ...distinct]);
      await this.server.putResult(key, { outputFiles });
    } catch (error) {
      this.writable = false;
      this.#warnOnce("takes no uploads", error);
    }
  }

  async close(): Promise<void> {
    await this.server.close?.();
  }

  async #download<T>(action: () => Promise<T>): Promise<T | undefined> {
    if (!this.#readable) return undefined;
    try {
      return await action();
    } catch (error) {
      this.#readable = false;
      this.writable &&= error instanceof BadContent;
      this.#warnOnce("is not used", error);
      return undefined;
    }
  }

  #warnOnce(consequence: string, error: unknown): void {
    if (this.#warned) return;
    this.#warned = true;
    this.warn({
      code: "remote-cache-failed",
      severity: "warning",
      message: `The remote cache at ${this.server.name} ${consequence} for the rest of this build: ${reasonOf(error)}.`,
      hint: "The build goes on without it. Check the URL, the credentials, the proxy and the server, or raise timeoutSeconds.",
    });
  }
}

function entryDigest({ outputFiles = [] }: Message<"ActionResult">): Digest {
  const entry = outputFiles.find(({ path }) => path === ENTRY_FILE);
  if (!entry) throw new BadContent("an entry is not an ActionResult of dart-build's");
  return checkDigest(entry.digest, MAX_ENTRY_BYTES);
}
