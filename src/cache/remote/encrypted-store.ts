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
 * A part of another store, in which an entry can be found and read only with its key. The other store never sees that key.
 * A step's key is a digest of all its inputs, so only someone who has those, with their secrets, can read its result.
 *
 * A file is encrypted with its own digest, which only its entry tells. So equal files are stored once.
 */
export class EncryptedStore implements Store {
  readonly #encrypted = new Map<string, string>();

  constructor(private readonly store: Store) {}

  get writable(): boolean {
    return this.store.writable;
  }

  async read(key: string): Promise<unknown> {
    const envelope = EnvelopeSchema.safeParse(await this.store.read(nameOf(key))).data;
    const json = envelope && cipherFor(key, envelope.id).update(envelope.data, "base64").toString();
    if (!json || idOf(key, json) !== envelope?.id) return undefined;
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
      return (await crypt(path, file.path, file.digest)).digest === file.digest;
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
        if (!copies.has(digest)) copies.set(digest, await crypt(path, join(dir, digest), digest));
      const encrypted = Object.fromEntries([...copies].map(([plain, { digest }]) => [plain, digest]));
      const json = JSON.stringify({ entry, encrypted });
      const id = idOf(key, json);
      const data = cipherFor(key, id).update(json).toString("base64");
      await this.store.write(nameOf(key), { id, data }, [...copies.values()]);
    } catch {
      // A result that cannot be encrypted, as on a full disk, is not uploaded.
    } finally {
      if (dir) removeScratch(dir);
    }
  }
}

async function crypt(from: string, to: string, plainDigest: string): Promise<HashedFile> {
  await pipeline(createReadStream(from), cipherFor(plainDigest, ""), createWriteStream(to, { flags: "wx" }));
  return hashFile(to);
}

/** In counter mode, encrypting and decrypting are the same operation. No two contents may share a `secret` and an `id`. */
function cipherFor(secret: string, id: string): Cipher {
  return createCipheriv(
    "aes-256-ctr",
    derive(secret, "key"),
    derive(secret, `counter ${id}`).subarray(0, 16),
  );
}

const derive = (secret: string, purpose: string): Buffer =>
  createHmac("sha256", secret).update(purpose).digest();
const nameOf = (key: string): string => derive(key, "name").toString("hex");
/** It also proves the decrypted entry right. */
const idOf = (key: string, json: string): string => derive(key, `contents ${json}`).toString("hex");
