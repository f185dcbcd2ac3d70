import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Problem } from "../diagnostics/diagnostic.ts";

/** Reads a file that a person wrote: UTF-8, or the encoding that its byte-order mark names. */
export function readText(path: string): string {
  return decodeText(readFileSync(path));
}

export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** What a decoder puts in place of bytes that it cannot read. */
const REPLACEMENT = "\uFFFD";

/** Says so if bytes that are not UTF-8 have spoilt `values`, which came from `file`. In a comment they do no harm. */
export function encodingProblem(file: string, values: readonly unknown[]): Omit<Problem, "code"> | undefined {
  const isSpoilt = (value: unknown): boolean => typeof value === "string" && value.includes(REPLACEMENT);
  if (!values.some(isSpoilt) || isUtf8(readFileSync(file))) return undefined;
  const line =
    readText(file)
      .split(/\r\n|\r|\n/)
      .findIndex(isSpoilt) + 1;
  return line === 0 ? undefined : notUtf8(file, line);
}

export function notUtf8(file: string, line?: number): Omit<Problem, "code"> {
  return { message: "This file is not UTF-8.", hint: "Save it as UTF-8.", location: { file, line } };
}
