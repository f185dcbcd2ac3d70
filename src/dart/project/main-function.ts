import { dirname, join, resolve } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import type { Pubspec } from "./pubspec.ts";

const MAIN = /(?<![\w$.])main\s*[(<]/;
const EXPORT_OR_PART = /\b(export|part)\s*'([^']*)'([^;]*)/g;

/** Whether a library declares or exports `main`. A syntax error and an export that is conditional or cannot be followed count, so that no program is left out. */
export function mayHaveMain(library: string, pubspec: Pick<Pubspec, "name" | "file">): boolean {
  const files = new Set([library]);
  for (const file of files) {
    const code = topLevelOf(readText(file));
    if (code === undefined) return true;
    if (file === library && /\bpart\s+of\b/.test(code)) return false;
    if (MAIN.test(code)) return true;
    for (const [, keyword, uri = "", filters = ""] of code.matchAll(EXPORT_OR_PART)) {
      if (hidesMain(filters)) continue;
      if (/^\s*if\b/.test(filters)) return true;
      if (uri.startsWith("dart:")) continue;
      const own = `package:${pubspec.name}/`;
      const path = uri.startsWith(own)
        ? join(dirname(pubspec.file), "lib", uri.slice(own.length))
        : resolve(dirname(file), uri);
      if (isFile(path)) files.add(path);
      else if (keyword === "export") return true;
    }
  }
  return false;
}

function hidesMain(filters: string): boolean {
  const namesMain = /\bmain\b/.test(filters.replace(/'[^']*'/g, ""));
  return namesMain ? /\bhide\b/.test(filters) && !/\bshow\b/.test(filters) : /\bshow\b/.test(filters);
}

/** Whatever opens or closes a comment, a string or a pair of braces, in each kind of place. */
const IN_CODE = /\/\/.*|\/\*|(?:(?<![\w$])r)?(?:'{3}|"{3}|'|")|[{}]/g;
const IN_COMMENT = /\/\*|\*\//g;

function inside(opener: string | undefined): RegExp {
  if (opener === undefined || opener.endsWith("{")) return IN_CODE;
  if (opener === "/*") return IN_COMMENT;
  return new RegExp(opener.startsWith("r") ? opener.slice(1) : String.raw`\\[^]|\$\{|${opener}`, "g");
}

/**
 * Dart source without its comments and without what is in braces. A string keeps only the characters of a URI.
 * Undefined if a brace, a string or a comment lacks its other end.
 */
function topLevelOf(source: string): string | undefined {
  const open: string[] = [];
  let [code, at] = ["", 0];
  for (;;) {
    const opener = open.at(-1);
    const pattern = inside(opener);
    pattern.lastIndex = at;
    const match = pattern.exec(source);
    const text = source.slice(at, match?.index);
    if (opener === undefined) code += `${text} `;
    if (!match) return opener === undefined ? code : undefined;
    const [token] = match;
    if (/^r?['"]$/.test(opener ?? "") && text.includes("\n")) return undefined;
    if (token === "}" && opener === undefined) return undefined;
    at = match.index + token.length;
    if (token.startsWith("//") || token.startsWith("\\")) continue;
    const endsString = /['"]/.test(token) && token === opener?.replace("r", "");
    if (endsString && open.length === 1) code += `'${text.replace(/[^\w:./@+-]/g, "")}'`;
    if (endsString || token === "}" || token === "*/") open.pop();
    else open.push(token);
  }
}
