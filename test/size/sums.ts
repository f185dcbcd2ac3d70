import { lstatSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { expect } from "vitest";
import { total } from "../../src/plugins/size/report.ts";

/** The sections add up to the total, and so do the parts, at every level. */
export function expectToAddUp({ bytes, sections, parts }, expected: number) {
  expect([bytes, total(sections), total(parts)]).toEqual([expected, expected, expected]);
  const wrong = (part) => part.children && (total(part.children) !== part.bytes || part.children.some(wrong));
  expect(parts.filter(wrong).map(({ name }) => name)).toEqual([]);
}

/** The bytes of every part, by its path: `package:app > bin/app.dart > main`. */
export function byPath(parts, prefix = "", into = new Map<string, number>()) {
  for (const { name, bytes, children } of parts) {
    into.set(prefix + name, bytes);
    if (children) byPath(children, `${prefix}${name} > `, into);
  }
  return into;
}

/** The size of the files in a folder, without links and without those whose path matches. */
export function bytesIn(folder: string, except = /^$/, path = ""): number {
  const stats = lstatSync(join(folder, path));
  if (!stats.isDirectory()) return stats.isFile() && !except.test(path) ? stats.size : 0;
  const sizes = readdirSync(join(folder, path)).map((name) =>
    bytesIn(folder, except, posix.join(path, name)),
  );
  return sizes.reduce((a, b) => a + b, 0);
}
