import { basename, join } from "node:path";
import * as z from "zod/mini";
import { assertPlain, type HashedFile, isHashedFile } from "../../system/digest.ts";
import { isInside, isSafeRelative, posixRelative } from "../../system/files/paths.ts";
import { maskDiagnostic } from "../../system/secrets.ts";
import { BlobSchema } from "../store.ts";
import type { PortablePaths } from "./portable.ts";
import type { Effect } from "./scope.ts";

/** All that a step's run leaves behind. */
export interface StepResult<T = unknown> {
  readonly value: T;
  readonly effects: readonly Effect[];
}

const relativePath = z.string().check(z.refine(isSafeRelative));

/** A step that reports an error fails, so no stored result has one. */
const StoredDiagnosticSchema = z.object({
  code: z.string(),
  severity: z.enum(["warning", "info"]),
  message: z.string(),
  hint: z.optional(z.string()),
  location: z.optional(
    z.object({
      file: z.string(),
      line: z.optional(z.number()),
      column: z.optional(z.number()),
      frame: z.optional(z.string()),
    }),
  ),
  target: z.optional(z.string()),
  program: z.optional(z.string()),
  plugin: z.optional(z.string()),
  hook: z.optional(z.string()),
});

/** An outcome as it is stored. In `value` and `effects`, `{ $file: n }` stands for the n-th file. */
export const StoredOutcomeSchema = z.object({
  files: z.array(z.extend(BlobSchema, { name: relativePath })),
  value: z.optional(z.unknown()),
  effects: z.array(
    z.discriminatedUnion("type", [
      z.object({
        type: z.literal("report"),
        diagnostic: StoredDiagnosticSchema,
      }),
      z.object({ type: z.literal("emit"), path: relativePath, file: z.object({ $file: z.int() }) }),
      z.object({ type: z.literal("describe"), key: z.string(), value: z.unknown() }),
    ]),
  ),
});
export type StoredOutcome = z.infer<typeof StoredOutcomeSchema>;

export interface EncodedOutcome {
  readonly stored: StoredOutcome;
  readonly files: readonly HashedFile[];
}

export function encodeOutcome(
  { value, effects }: StepResult,
  scratchDir: string,
  portable: PortablePaths,
): EncodedOutcome {
  const indexes = new Map<string, number>();
  const files: HashedFile[] = [];
  const encode = <T>(data: unknown, mapText: (text: string) => string): T =>
    JSON.parse(
      JSON.stringify([data], (key, item: unknown) => {
        if (isHashedFile(item)) {
          if (!indexes.has(item.path)) indexes.set(item.path, files.push(item) - 1);
          return { $file: indexes.get(item.path) };
        }
        assertPlain(item, key);
        return typeof item === "string" ? mapText(item) : item;
      }),
    )[0];
  const withoutCauses = effects.map((effect) =>
    effect.type === "report"
      ? { ...effect, diagnostic: maskDiagnostic({ ...effect.diagnostic, cause: undefined }) }
      : effect,
  );
  const stored: Omit<StoredOutcome, "files"> = {
    ...encode<{ value: unknown }>({ value }, (text) => text),
    // A warning names the user's file, and must name the right one in another checkout.
    effects: encode(withoutCauses, (text) => portable.encode(text)),
  };
  const named = files.map(({ path, digest, size }, index) => ({
    name: isInside(scratchDir, path) ? posixRelative(scratchDir, path) : `.passed/${index}/${basename(path)}`,
    digest,
    size,
  }));
  return { stored: { files: named, ...stored }, files };
}

/** Where a stored outcome's files go when it is restored to `dir`. */
export function filesOf({ files }: StoredOutcome, dir: string): HashedFile[] {
  return files.map(({ name, digest, size }) => ({ kind: "file", path: join(dir, name), digest, size }));
}

export function decodeOutcome(
  stored: StoredOutcome,
  files: readonly HashedFile[],
  portable: PortablePaths,
): StepResult {
  const decode = <T>(data: unknown, mapText: (text: string) => string): T =>
    JSON.parse(JSON.stringify(data), (_, item: unknown) => {
      if (typeof item === "string") return mapText(item);
      // A file that an entry describes by its own path would let the entry copy anything into the output.
      if (isHashedFile(item)) throw new Error("A cache entry names a file outside the cache.");
      const index = (item as { $file?: unknown } | null)?.$file;
      if (index === undefined) return item;
      if (typeof index === "number" && files[index]) return files[index];
      throw new Error("A cache entry refers to a file that it lacks.");
    });
  const { value } = decode<{ value?: unknown }>({ value: stored.value }, (text) => text);
  const effects = decode<Effect[]>(stored.effects, (text) => portable.decode(text));
  if (effects.some((effect) => effect.type === "emit" && !isSafeRelative(effect.path))) {
    throw new Error("A cache entry writes outside the output folder.");
  }
  return { value, effects };
}
