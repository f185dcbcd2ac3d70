import { readFileSync } from "node:fs";
import { parseCompilerMessages } from "../../dart/compiler/messages.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import type { ToolResult } from "../../system/processes/tool.ts";

/** dart2js gives a place on a line of its own, and as an offset if the file is in a virtual root. */
const DART2JS_MESSAGE = /^(\S+?)(?:@(\d+)\+(\d+))?:\n(Error|Warning|Hint|Info): (.*(?:\n(?!\S+:$).+)*)/gm;
const SUMMARY = /^(Compiled [\d,]+ input bytes|Serialized |Error: Compilation failed\.|Hint: \d+ ).*$/gm;

/** What dart2js says of a file that the virtual root does not have. */
const NOT_IN_ROOT = /Invalid argument\(s\): Unknown scheme in uri '.*'/g;

/** What dart2js calls a kind of message, and what the front end does. */
const KINDS: Record<string, string> = { Hint: "Info", Info: "Context" };

/** Reads what any of the compilers printed. `toPath` gives the user's file behind a URI. */
export function parseMessages(
  { stdout, stderr }: ToolResult,
  toPath: (uri: string) => string | undefined,
): Diagnostic[] {
  const text = `${stdout}\n${stderr}`
    .replaceAll("\r\n", "\n")
    .replace(SUMMARY, "")
    .replace(NOT_IN_ROOT, "File not found")
    .replace(DART2JS_MESSAGE, (_, uri: string, offset, length, kind: string, body: string) => {
      const message = `${KINDS[kind] ?? kind}: ${body}`;
      const path = offset === undefined ? undefined : toPath(uri);
      if (path === undefined || !isFile(path)) return `${uri}: ${message}`;
      const { line, column, frame } = locate(readFileSync(path, "utf8"), Number(offset), Number(length));
      return `${uri}:${line}:${column}: ${message}\n${frame}`;
    });
  return parseCompilerMessages(text.split("\n"), (uri) => toPath(uri) ?? uri);
}

function locate(
  text: string,
  offset: number,
  length: number,
): { line: number; column: number; frame: string } {
  const source = text.replace(/^\uFEFF/, "");
  const before = source.slice(0, offset).split("\n");
  const column = (before.at(-1) as string).length + 1;
  const [code = ""] = source.slice(offset - column + 1).split(/\r?\n/, 1);
  const marker = " ".repeat(column - 1) + "^".repeat(Math.max(length, 1));
  return { line: before.length, column, frame: `${code}\n${marker}` };
}
