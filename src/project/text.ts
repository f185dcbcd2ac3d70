import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Reads a file that a person wrote: UTF-8, or the encoding that its byte-order mark names. */
export function readText(path: string): string {
  return legacyHookDecode(readFileSync(path));
}
