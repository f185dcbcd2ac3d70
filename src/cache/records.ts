import type * as z from "zod/mini";
import { digestData } from "../system/digest.ts";
import { codeDigest } from "../system/installation.ts";
import type { Json } from "./steps/step.ts";
import type { Store } from "./store.ts";

/** Small values under keys that the caller makes, such as a test suite's pass. They are shared and evicted like step results. */
export class Records {
  /** @param stores Nearest first. With the cache off, there are none. */
  constructor(private readonly stores: Promise<readonly Store[]>) {}

  /** A value that does not fit `schema` is a miss. One that is found is copied to the stores that lack it. */
  async get<T extends Json>(key: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
    const [stores, name] = [await this.stores, entryName(key)];
    for (const [index, store] of stores.entries()) {
      const value = schema.safeParse(await store.read(name)).data;
      if (value === undefined) continue;
      for (const [at, other] of stores.entries()) {
        if (other === store || !other.writable) continue;
        if (at < index || (await other.read(name)) === undefined) await other.write(name, value, []);
      }
      return value;
    }
    return undefined;
  }

  /** What each store has, for a value that can be replaced. */
  async getAll<T extends Json>(key: string, schema: z.ZodMiniType<T>): Promise<T[]> {
    const entries = await Promise.all((await this.stores).map((store) => store.read(entryName(key))));
    return entries.map((entry) => schema.safeParse(entry).data).filter((value) => value !== undefined);
  }

  async put(key: string, value: Json): Promise<void> {
    const writable = (await this.stores).filter((store) => store.writable);
    await Promise.all(writable.map((store) => store.write(entryName(key), value, [])));
  }
}

function entryName(key: string): string {
  return digestData(["record", codeDigest, key]);
}
