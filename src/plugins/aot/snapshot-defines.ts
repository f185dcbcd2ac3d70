import { dirname, join } from "node:path";
import * as z from "zod/mini";
import type { Snapshot } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { digestOf, type HashedFile } from "../../system/digest.ts";
import { readJsonObject } from "../../system/files/json.ts";

const RECORD = "defines.json";
const RecordSchema = z.object({ version: z.literal(1), snapshot: z.string(), defines: z.array(z.string()) });

/** The snapshot's digest salts each define's, so that equal secrets look different in different records. */
function defineDigest(snapshot: string, [name, value]: [string, string]): string {
  return digestOf(`${snapshot}${name}=${value}`);
}

/** Lists a snapshot's defines beside it, as digests, for the build that goes on with `--from-snapshot`. */
export function recordDefines({ file }: Snapshot, build: Build): void {
  const defines = Object.entries(build.defines).map((define) => defineDigest(file.digest, define));
  build.emit(RECORD, `${JSON.stringify({ version: 1, snapshot: file.digest, defines: defines.sort() })}\n`);
}

/** A define cannot reach a finished snapshot, so the build that made the snapshot must have had it. */
export function checkDefines({ path, digest: snapshot }: HashedFile, build: Build): void {
  const wanted = Object.entries(build.options.defines);
  if (wanted.length === 0) return;
  const recordPath = join(dirname(path), RECORD);
  build.track(recordPath);
  const record = RecordSchema.safeParse(readJsonObject(recordPath)).data;
  if (record?.snapshot !== snapshot) {
    build.report({
      severity: "warning",
      code: "snapshot-defines-unchecked",
      message: `Defines cannot reach a finished snapshot, and ${path} has no record of those that it was made with.`,
      hint: `Make it with the same defines and --until snapshot, and keep ${RECORD} beside it.`,
    });
    return;
  }
  const recorded = new Set(record.defines);
  const missing = wanted.filter((define) => !recorded.has(defineDigest(snapshot, define)));
  if (missing.length === 0) return;
  throw new BuildError({
    code: "snapshot-options-unused",
    message: `${path} was made without this build's value of ${missing.map(([name]) => name).join(", ")}.`,
    hint: "A define cannot reach a finished snapshot. Pass it to the build that makes the snapshot.",
  });
}
