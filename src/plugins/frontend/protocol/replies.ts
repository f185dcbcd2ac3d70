import { randomUUID } from "node:crypto";

/** One answer of `frontend_server`. */
export interface Reply {
  readonly key: string;
  /** What the compiler has to say, line by line. */
  readonly messages: readonly string[];
  /** For a compile: `+uri` for each source that it now uses, and `-uri` for each that it no longer does. */
  readonly dependencies?: readonly string[];
  /** Absent if nothing was written. */
  readonly output?: { readonly path: string; readonly errors: number };
}

export function emptyReply(): Reply {
  return { key: randomUUID(), messages: [] };
}

/**
 * Reads `result <key>`, messages, and then `<key> [<path> <errors>]`. A compile has a bare key and its
 * dependencies in between. If the lines run out first, the reply holds what there was, and `complete` is false.
 */
export async function readReply(
  lines: Iterator<string> | AsyncIterator<string>,
  isCompile: boolean,
): Promise<Reply & { readonly complete: boolean }> {
  let key: string | undefined;
  const messages: string[] = [];
  let dependencies: string[] | undefined;
  for (let next = await lines.next(); !next.done; next = await lines.next()) {
    const line = next.value;
    if (key === undefined && line.startsWith("result ")) key = line.slice("result ".length);
    else if (key === undefined || !line.startsWith(key)) (dependencies ?? messages).push(line);
    else if (line === key && isCompile && !dependencies) dependencies = [];
    else {
      const [, path, errors] = /^ (.*) (\d+)$/.exec(line.slice(key.length)) ?? [];
      const output = path === undefined ? undefined : { path, errors: Number(errors) };
      return { key, messages, dependencies, output, complete: true };
    }
  }
  return { key: key ?? randomUUID(), messages, complete: false };
}

export function renderReply({ key, messages, dependencies, output }: Reply): string {
  const end = output ? `${key} ${output.path} ${output.errors}` : key;
  return [`result ${key}`, ...messages, ...(dependencies ? [key, ...dependencies] : []), end, ""].join("\n");
}
