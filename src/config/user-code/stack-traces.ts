import { SourceMap } from "node:module";
import { resolve } from "node:path";
import type { Bundle } from "./bundle.ts";

/** The newest source map of each script. It is parsed only when a stack is needed. */
const scripts = new Map<string, { readonly dir: string; readonly text: string; parsed?: SourceMap }>();

/** Gives the name to run the bundle under. `dir` is the folder that it was resolved in. */
export function registerScript({ entry, sourceMap }: Bundle, dir: string): string {
  const name = `${entry}.bundle`;
  scripts.set(name, { dir, text: sourceMap });
  return name;
}

const FRAME = /(?<=^\s+at (?:.*? \(|async )?)(?:[A-Za-z]:\\|[/\\]).*?\.bundle:\d+:\d+(?=\)?$)/gm;

function originalPlace(frame: string): { file: string; line: number; column: number } | undefined {
  const [, name = "", line, column] = /^(.*):(\d+):(\d+)$/.exec(frame) ?? [];
  const script = scripts.get(name);
  if (!script) return undefined;
  script.parsed ??= new SourceMap(JSON.parse(script.text));
  const found = script.parsed.findEntry(Number(line) - 1, Number(column) - 1);
  if (!("originalSource" in found) || found.originalSource === undefined) return undefined;
  const file = resolve(script.dir, decodeURIComponent(found.originalSource));
  return { file, line: found.originalLine + 1, column: found.originalColumn + 1 };
}

/** Rewrites an error's stack, so that it names the user's files and lines rather than their bundle. */
export function restoreStack(error: unknown): void {
  if (!(error instanceof Error) || typeof error.stack !== "string") return;
  const stack = error.stack.replace(FRAME, (frame) => {
    const place = originalPlace(frame);
    return place ? `${place.file}:${place.line}:${place.column}` : frame;
  });
  Reflect.set(error, "stack", stack);
}

/** The user's module that is calling. */
export function callingModule(): string | undefined {
  const [frame] = new Error().stack?.match(FRAME) ?? [];
  return frame && originalPlace(frame)?.file;
}
