import { closeSync, openSync, readSync, statSync } from "node:fs";
import * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { decodeText } from "../../system/files/text.ts";
import {
  createReport,
  type Part,
  REPORT_FORMAT,
  REPORT_VERSION,
  SHRINKING_FLAGS,
  type SizeReport,
  total,
} from "./report.ts";

/** Just under the longest string that Node can parse. A report on 200,000 symbols takes 15 to 40 MB. */
const MAX_REPORT_SIZE = 500_000_000;
/** dart-build's own reports are four deep. */
const MAX_DEPTH = 16;

const bytes = z.int().check(z.nonnegative());
const kind = z.enum(["fast", "small"]);
const Target = z.object({
  target: z.string(),
  bytes,
  zippedBytes: bytes,
  sections: z.array(z.object({ name: z.string(), bytes })),
  compression: z.optional(
    z.object({
      applied: z.boolean(),
      inflatedBytes: bytes,
      deflatedBytes: bytes,
      unevictableBytes: bytes,
      kind: z.optional(kind),
      zippedBytes: z.optional(bytes),
      choices: z.optional(z.array(z.object({ kind, bytes, startupMs: z.optional(bytes) }))),
      refused: z.optional(z.boolean()),
    }),
  ),
  profiled: z.boolean(),
  parts: z.custom<Part[]>((parts) => areParts(parts, MAX_DEPTH)),
  unusedFlags: z.optional(z.array(z.object({ flag: z.enum(SHRINKING_FLAGS), bytes: z.optional(bytes) }))),
  duplicates: z.optional(z.array(z.object({ bytes, paths: z.array(z.string()) }))),
});
const Report = z.object({
  name: z.string(),
  targets: z
    .array(
      Target.check(
        z.refine(({ bytes, parts, sections }) => total(parts) === bytes && total(sections) === bytes),
      ),
    )
    .check(z.minLength(1)),
});

/** By hand, since a schema would copy every one of them. */
function areParts(parts: unknown, depth: number): parts is Part[] {
  const isPart = (part: Partial<Part> | null): boolean =>
    typeof part?.name === "string" &&
    typeof part.kind === "string" &&
    Number.isSafeInteger(part.bytes) &&
    (part.bytes as number) >= 0 &&
    (part.children === undefined ||
      (areParts(part.children, depth - 1) && total(part.children) === part.bytes));
  return depth > 0 && Array.isArray(parts) && parts.every(isPart);
}

/** Whether a path is meant as a report rather than a binary. A pipe, as from `<(git show ...)`, can only be one. */
export function isSavedReport(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (/\.json$/i.test(path) || stats?.isFIFO()) return true;
  if (!stats?.isFile()) return false;
  const [file, start] = [openSync(path, "r"), Buffer.alloc(4)];
  try {
    readSync(file, start);
    return start.includes("{");
  } finally {
    closeSync(file);
  }
}

/** Undefined if there is more. A pipe does not tell its size beforehand. */
function readAtMost(path: string, maxBytes: number): Buffer | undefined {
  const [file, buffer, chunks] = [openSync(path, "r"), Buffer.alloc(1 << 20), [] as Buffer[]];
  try {
    for (let size = 0; size <= maxBytes; ) {
      const count = readSync(file, buffer);
      if (count === 0) return Buffer.concat(chunks);
      chunks.push(Buffer.from(buffer.subarray(0, count)));
      size += count;
    }
    return undefined;
  } finally {
    closeSync(file);
  }
}

/** Reads what `dart-build size` wrote with `--save` or `--json`. */
export function readReport(file: string): SizeReport {
  const refuse = (why: string, cause?: unknown): UsageError =>
    new UsageError({
      code: "size-report-invalid",
      message: `This is not a size report: ${why}.`,
      hint: 'Write one with "dart-build size --save <file>".',
      location: { file },
      cause,
    });
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) throw refuse("there is no such file");
  if (!stats.isFile() && !stats.isFIFO()) throw refuse("it is not a file");
  const contents = stats.size > MAX_REPORT_SIZE ? undefined : readAtMost(file, MAX_REPORT_SIZE);
  if (!contents) throw refuse("it is larger than 500 MB");

  const text = decodeText(contents);
  let document: { format?: unknown; version?: unknown; ok?: unknown } | null;
  try {
    document = JSON.parse(text);
  } catch (cause) {
    throw refuse(text.trim() ? "it is not JSON" : "it is empty", cause);
  }
  if (document?.format !== REPORT_FORMAT)
    throw refuse(document?.ok === false ? "it is the output of a command that failed" : "it is other JSON");
  if (document.version !== REPORT_VERSION) {
    throw new UsageError({
      code: "size-report-version",
      message: `The report has version ${JSON.stringify(document.version)}, and this dart-build reads version ${REPORT_VERSION}.`,
      hint: "Update dart-build, or save the report again with this one.",
      location: { file },
    });
  }
  const { data, error } = Report.safeParse(document);
  if (data) return createReport(data.name, data.targets);
  throw refuse(`"${toDotPath(error?.issues[0]?.path ?? [])}" is damaged, or does not add up`, error);
}
