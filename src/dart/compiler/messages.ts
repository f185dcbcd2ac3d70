import type { Diagnostic, Severity } from "../../system/diagnostics/diagnostic.ts";
import { explainMissingGenerated } from "./missing-generated.ts";

export interface CompilerOutput {
  readonly diagnostics: Diagnostic[];
  /** The URIs of the source files that were read or looked for. */
  readonly sources: string[];
}

/** Reads what `frontend_server` prints for one compile. `toPath` turns a message's URI into the user's path. */
export function parseCompilerOutput(stdout: string, toPath: (uri: string) => string): CompilerOutput {
  const lines = stdout.split(/\r?\n/);
  const start = lines.findIndex((line) => line.startsWith("result "));
  const boundary = lines[start]?.slice("result ".length) ?? "";
  const end = start < 0 ? -1 : lines.indexOf(boundary, start);
  const after = end < 0 ? [] : lines.slice(end + 1);
  return {
    diagnostics: parseCompilerMessages(lines.slice(start + 1, end < 0 ? undefined : end), toPath),
    sources: after.filter((line) => line.startsWith("+")).map((line) => line.slice(1)),
  };
}

const HEADING = /^(?:(\S+?)(?::(\d+)(?::(\d+))?)?: )?(Error|Warning|Info|Context|Internal problem): (.*)$/;
const MARKER = /^\s*\^+$/;

const KINDS: Record<string, { code: string; severity: Severity }> = {
  Warning: { code: "compile-warning", severity: "warning" },
  Info: { code: "compile-info", severity: "info" },
};
const ERROR = { code: "compile-error", severity: "error" } as const;

/** Each message is a heading, perhaps advice, and then the source line with a marker under it. */
export function parseCompilerMessages(
  lines: readonly string[],
  toPath: (uri: string) => string,
): Diagnostic[] {
  const messages: { heading: RegExpExecArray; body: string[] }[] = [];
  for (const [index, line] of lines.entries()) {
    // A source line can look like a heading; the marker under it tells them apart.
    const heading = MARKER.test(lines[index + 1] ?? "") ? null : HEADING.exec(line);
    if (heading) messages.push({ heading, body: [] });
    else messages.at(-1)?.body.push(line);
  }

  const diagnostics: Diagnostic[] = [];
  for (const { heading, body } of messages) {
    const [, uri, line, column, kind = "", message = ""] = heading;
    const marker = body.findIndex((text) => MARKER.test(text));
    const advice = (marker < 0 ? body : body.slice(0, marker - 1)).join("\n").trim();
    const frame = marker < 0 ? undefined : body.slice(marker - 1, marker + 1).join("\n");
    const location = uri
      ? { file: toPath(uri), line: Number(line) || undefined, column: Number(column) || undefined, frame }
      : undefined;
    const previous = kind === "Context" ? diagnostics.pop() : undefined;
    if (previous) {
      const note = location ? `${message} (${location.file}:${location.line})` : message;
      diagnostics.push({ ...previous, hint: [previous.hint, note].filter(Boolean).join("\n") });
    } else {
      diagnostics.push({ ...(KINDS[kind] ?? ERROR), message, hint: advice || undefined, location });
    }
  }
  return explainMissingGenerated(diagnostics);
}
