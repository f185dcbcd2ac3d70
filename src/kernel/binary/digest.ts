import { createHash } from "node:crypto";
import { readProgram } from "../model/program.ts";
import { formats } from "../schema/formats.ts";
import { Component } from "./component.ts";
import { splitComponents } from "./container.ts";

/**
 * A digest of the kernel as it would be if `rename` had changed its `file:` URIs. Code names strings and
 * sources by index, so only those two tables are decoded. A kernel of an unknown format counts byte for byte.
 */
export function digestWith(kernel: Uint8Array, rename: (text: string) => string): string {
  const hash = createHash("sha256");
  const headers = splitComponents(kernel);
  if (!headers.every(({ formatVersion }) => formats.has(formatVersion)))
    return hash.update(kernel).digest("hex");
  const { root } = readProgram(kernel);
  const renamed = (text: string): string => (text.startsWith("file:") ? rename(text) : text);
  for (const header of headers) {
    const { bytes, sections, strings, sources, main } = new Component(header, root, () => undefined);
    const [sourcesAt, constantsAt, constantIndexAt, namesAt, , , stringsAt] = sections;
    const parts = [
      bytes.subarray(0, sourcesAt),
      bytes.subarray(constantsAt, constantIndexAt),
      bytes.subarray(namesAt, stringsAt),
      ...sources.all().map((source) => source.bytes),
    ];
    const texts = [
      ...strings.all(),
      ...sources.all().map(({ fileUri }) => fileUri),
      main?.library?.name ?? "",
    ];
    hash.update(JSON.stringify([parts.map(({ length }) => length), texts.map(renamed)]));
    for (const part of parts) hash.update(part);
  }
  return hash.digest("hex");
}
