import { readFileSync } from "node:fs";
import { decodeText } from "../system/files/text.ts";

const HEAD_BYTES = 2000;
const LEADING_COMMENTS = /^(?:\s*(?:(?:\/\/|#|--).*|\/\*[\s\S]*?\*\/|<!--[\s\S]*?-->))*/;

function headOf(path: string): string {
  return decodeText(readFileSync(path).subarray(0, HEAD_BYTES));
}

function leadingComments(path: string): string {
  return LEADING_COMMENTS.exec(headOf(path))?.[0] ?? "";
}

export function saysGenerated(path: string): boolean {
  return /generated/i.test(leadingComments(path));
}

/** Whether the file's opening comment says that all of it is generated and must not be edited. A stub's does not. */
export function forbidsEdits(path: string, marker?: string): boolean {
  if (marker !== undefined) return headOf(path).includes(marker);
  const comments = leadingComments(path);
  const isAboutAPart = /\b(begin|start|below|between|section|region|block)\b/i.test(comments);
  return /generated/i.test(comments) && /do(n't| not) (edit|modify)/i.test(comments) && !isAboutAPart;
}
