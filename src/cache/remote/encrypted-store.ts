import { createCipheriv, createHmac } from "node:crypto";
import { createReadStream, createWriteStream, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import * as z from "zod/mini";
import { type HashedFile, hashFile } from "../../system/digest.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import { BlobSchema, type Store } from "../store.ts";

const { digest: digestSchema } = BlobSchema.shape;

/** `encrypted` leads from the digest of each of the entry's files to that of its encrypted form. */
const EnvelopeSchema = z.object({ entry: z.unknown(), encrypted: z.record(digestSchema, digestSchema) });

/**
 * A part of another store that only those who have `secret` can find, and whose files only they can read.
 *
 * A file's counter starts from its digest, so equal files are stored once. That digest also proves a decrypted file right.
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
    const { data } = EnvelopeSchema.safeParse(await this.store.read(this.#storedKey(key)));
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
      await this.store.write(this.#storedKey(key), { entry, encrypted }, [...copies.values()]);
    } catch {
      // A result that cannot be encrypted, as on a full disk, is not uploaded.
    } finally {
      if (dir) removeScratch(dir);
    }
  }

  /** In counter mode, encrypting and decrypting are the same operation, and keep the size. */
  async #crypt(from: string, to: string, plainDigest: string): Promise<HashedFile> {
    const counter = this.#derive("counter", plainDigest).subarray(0, 16);
    const cipher = createCipheriv("aes-256-ctr", this.#derive("cipher key"), counter);
    await pipeline(createReadStream(from), cipher, createWriteStream(to, { flags: "wx" }));
    return hashFile(to);
  }

  #storedKey(key: string): string {
    return this.#derive("entry", key).toString("hex");
  }

  #derive(purpose: string, name = ""): Buffer {
    return createHmac("sha256", this.secret).update(`${purpose}:${name}`).digest();
  }
}
