import { type Cipher, createCipheriv, createHmac } from "node:crypto";
import { createReadStream, createWriteStream, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import * as z from "zod/mini";
import { type HashedFile, hashFile } from "../../system/digest.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import { BlobSchema, type Store } from "../store.ts";

const { digest: digestSchema } = BlobSchema.shape;

const EnvelopeSchema = z.object({ id: digestSchema, data: z.string() });
/** `encrypted` leads from the digest of each of the entry's files to that of its encrypted form. */
const ContentsSchema = z.object({ entry: z.unknown(), encrypted: z.record(digestSchema, digestSchema) });

/**
 * A part of another store that only those who have `secret` can find and read.
 *
 * The cipher's counter is derived from the contents, so equal files are stored once. What it is derived from also proves the
 * decrypted contents right.
 */
export class EncryptedStore implements Store {
  readonly #encrypted = new Map<string, string>();

  constructor(
    private readonly store: Store,
    private readonly secret: string,
  ) {}

  get writable(): boolean {
    return this.store.writable;
  }

  async read(key: string): Promise<unknown> {
    const envelope = EnvelopeSchema.safeParse(await this.store.read(this.#name("entry", key))).data;
    const json = envelope && this.#cipher(envelope.id).update(envelope.data, "base64").toString();
    if (!json || this.#name("contents", json) !== envelope?.id) return undefined;
    const { data } = ContentsSchema.safeParse(JSON.parse(json));
    for (const [plain, encrypted] of Object.entries(data?.encrypted ?? {}))
      this.#encrypted.set(plain, encrypted);
    return data?.entry;
  }

  async fetch(file: HashedFile): Promise<boolean> {
    const digest = this.#encrypted.get(file.digest);
    const path = `${file.path}.encrypted`;
    try {
      if (!digest || !(await this.store.fetch({ ...file, path, digest }))) return false;
      return (await this.#crypt(path, file.path, file.digest)).digest === file.digest;
    } finally {
      rmSync(path, { force: true });
    }
  }

  async write(key: string, entry: unknown, files: readonly HashedFile[]): Promise<void> {
    let dir: string | undefined;
    try {
      dir = createScratch(tmpdir(), "dart-build-upload-");
      const copies = new Map<string, HashedFile>();
      for (const { path, digest } of files)
        if (!copies.has(digest)) copies.set(digest, await this.#crypt(path, join(dir, digest), digest));
      const encrypted = Object.fromEntries([...copies].map(([plain, { digest }]) => [plain, digest]));
      const json = JSON.stringify({ entry, encrypted });
      const id = this.#name("contents", json);
      const data = this.#cipher(id).update(json).toString("base64");
      await this.store.write(this.#name("entry", key), { id, data }, [...copies.values()]);
    } catch {
      // A result that cannot be encrypted, as on a full disk, is not uploaded.
    } finally {
      if (dir) removeScratch(dir);
    }
  }

  async #crypt(from: string, to: string, plainDigest: string): Promise<HashedFile> {
    await pipeline(createReadStream(from), this.#cipher(plainDigest), createWriteStream(to, { flags: "wx" }));
    return hashFile(to);
  }

  /** In counter mode, encrypting and decrypting are the same operation, and keep the size. */
  #cipher(id: string): Cipher {
    return createCipheriv(
      "aes-256-ctr",
      this.#derive("key", ""),
      this.#derive("counter", id).subarray(0, 16),
    );
  }

  #name(purpose: string, text: string): string {
    return this.#derive(purpose, text).toString("hex");
  }

  #derive(purpose: string, text: string): Buffer {
    return createHmac("sha256", this.secret).update(`${purpose}:${text}`).digest();
  }
}
