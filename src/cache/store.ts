import * as z from "zod/mini";
import type { HashedFile } from "../system/digest.ts";

/** The layout of entries. It names the local folder and is written into every remote entry. */
export const CACHE_FORMAT = 1;

export const BlobSchema = z.object({
  digest: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
  size: z.int().check(z.nonnegative()),
});

/** Keeps JSON entries by key and files by digest. A store never fails a build: what goes wrong is a miss. */
export interface Store {
  readonly writable: boolean;
  read(key: string): Promise<unknown>;
  /** Puts the file with this digest at `file.path`, and tells whether its contents proved right. */
  fetch(file: HashedFile): Promise<boolean>;
  /** Stores the files, and then the entry that needs them. */
  write(key: string, entry: unknown, files: readonly HashedFile[]): Promise<void>;
}
