import { posix } from "node:path";
import type { Constant } from "../../../kernel/index.ts";

/** The paths or URIs that a value may be. A `*` stands for a part that is only known at run time. */
export type Texts = readonly string[];

export const UNKNOWN: Texts = ["*"];
export const MAX_TEXTS = 200;

export function combine(first: Texts, second: Texts, join: (a: string, b: string) => string): Texts {
  return first.length * second.length > MAX_TEXTS
    ? UNKNOWN
    : first.flatMap((a) => second.map((b) => join(a, b)));
}

/** A package's folder has no path in machine code, so what follows from that is not known to work. */
export function asFilePath(text: string): string {
  return /^package:.*\/$/.test(text) ? "?:" : text;
}

export function folderOf(text: string): string {
  return text === "*" ? text : posix.dirname(text);
}

export function textsOfConstant(constant: Constant): Texts {
  if (constant.kind === "StringConstant") return [constant.value];
  if (constant.kind === "ListConstant") return constant.elements.flatMap(textsOfConstant);
  return constant.kind === "NullConstant" ? [] : UNKNOWN;
}
