import { createWriteStream, openAsBlob } from "node:fs";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { digestOf, hashFile } from "../../system/digest.ts";
import { reasonOf } from "../../system/http.ts";
import { seal, unseal } from "../sealed.ts";
import { BlobSchema, CACHE_FORMAT, type Store } from "../store.ts";
import { decodeActionResult, encodeActionResult } from "./action-result.ts";
import { BadContent, type Server } from "./server.ts";

/** The entry is one of the action's output files, so a server that checks results for completeness covers it too. */
const ENTRY_FILE = `dart-build-v${CACHE_FORMAT}.json`;
const MAX_ENTRY_BYTES = 64 * 1024 * 1024;

/** A cache that speaks Bazel's HTTP protocol. After its first lasting fault, the build warns and stops using it. */
export class RemoteStore implements Store {
  #readable = true;
  #warned = false;
  readonly #sent = new Map<string, Promise<void>>();

  constructor(
    private readonly server: Server,
    public writable: boolean,
    private readonly warn: (diagnostic: Diagnostic) => void,
  ) {}

  read(key: string): Promise<unknown> {
    return this.#download(async () => {
      const result = await this.server.get(`ac/${key}`, MAX_ENTRY_BYTES, buffer);
      const digest = result && entryDigest(result);
      const bytes = digest && (await this.server.get(`cas/${digest}`, MAX_ENTRY_BYTES, buffer));
      if (!bytes) return undefined;
      const entry = digestOf(bytes) === digest ? unseal(key, bytes.toString()) : undefined;
      if (entry === undefined) throw new BadContent("an entry is damaged, or belongs to another key");
      return entry;
    });
  }

  async fetch({ path, digest, size }: HashedFile): Promise<boolean> {
    const receive = async (body: AsyncIterable<Uint8Array>): Promise<true> => {
      await pipeline(body, createWriteStream(path, { flags: "wx" }));
      const file = hashFile(path);
      if (file.digest === digest && file.size === size) return true;
      throw new BadContent("a file does not match its digest");
    };
    return (await this.#download(() => this.server.get(`cas/${digest}`, size, receive))) ?? false;
  }

  /** Uploads every file without asking whether the server has it, so that an upload repairs a damaged entry. */
  async write(key: string, entry: unknown, files: readonly HashedFile[]): Promise<void> {
    if (!this.writable) return;
    const text = Buffer.from(seal(key, entry));
    const own = { path: ENTRY_FILE, digest: { hash: digestOf(text), sizeBytes: text.length } };
    const distinct = [...new Map(files.map((file) => [file.digest, file])).values()];
    const listed = distinct.map(({ digest, size }) => ({
      path: `files/${digest}`,
      digest: { hash: digest, sizeBytes: size },
    }));
    try {
      await Promise.all([
        this.server.put(`cas/${own.digest.hash}`, new Blob([text])),
        ...distinct.map((file) => this.#sendOnce(file)),
      ]);
      await this.server.put(`ac/${key}`, new Blob([encodeActionResult([own, ...listed])]));
    } catch (error) {
      this.writable = false;
      this.#warnOnce("takes no uploads", error);
    }
  }

  /** Steps often share a file, and Google Cloud Storage allows one write a second to each name. */
  #sendOnce({ digest, path }: HashedFile): Promise<void> {
    const sent =
      this.#sent.get(digest) ?? openAsBlob(path).then((blob) => this.server.put(`cas/${digest}`, blob));
    this.#sent.set(digest, sent);
    return sent;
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

function entryDigest(result: Uint8Array): string {
  try {
    const { hash, sizeBytes } =
      decodeActionResult(result).find(({ path }) => path === ENTRY_FILE)?.digest ?? {};
    return BlobSchema.parse({ digest: hash, size: sizeBytes }).digest;
  } catch {
    throw new BadContent("an entry is not an ActionResult of dart-build's");
  }
}
