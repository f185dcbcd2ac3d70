import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { status } from "../../system/files/status.ts";
import { encodingProblem, notUtf8, readText } from "../../system/files/text.ts";
import { knownSecrets } from "../../system/secrets.ts";

/** Values for `String.fromEnvironment` and its kin. */
export type Defines = Record<string, string>;

/** Splits `key=value` at the first `=`. The value is never split or trimmed. */
export function parseDefine(text: string): [key: string, value: string] {
  const at = text.indexOf("=");
  if (at > 0) return [text.slice(0, at), text.slice(at + 1)];
  throw new UsageError({
    code: "define-invalid",
    // Whatever follows the key may be a secret, as in "KEY:value".
    message: `The define "${shorten(text.replace(/[^\w.].*/s, "..."))}" is not of the form key=value.`,
    hint: "Write -Dkey=value, or -Dkey= for an empty value.",
  });
}

/** Linux takes at most 128 KiB in one argument. */
const MAX_DEFINE_BYTES = 130_000;

/** All of a command's arguments together get at most 2 MB on Linux, and less elsewhere. */
const MAX_FILE_BYTES = 2_000_000;

const MAX_DEFINES = 10_000;

const TOO_LARGE_HINT = "Put the text in a Dart file or an asset.";

function shorten(key: string): string {
  return key.length > 100 ? `${key.slice(0, 100)}...` : key;
}

/** Refuses a define that cannot reach the compiler as one argument. From here on, logs mask its value. */
export function checkDefine(key: string, value: string | number | boolean): void {
  const text = `${key}=${value}`;
  const invalid = (problem: string, hint: string): UsageError =>
    new UsageError({
      code: "define-invalid",
      message: `The define ${JSON.stringify(shorten(key))} ${problem}.`,
      hint,
    });
  if (Buffer.byteLength(text) > MAX_DEFINE_BYTES)
    throw invalid(`has over ${MAX_DEFINE_BYTES} bytes`, TOO_LARGE_HINT);
  if (text.includes("\0")) throw invalid("has a NUL character", "Remove it, or encode the value as base64.");
  if (/\p{Surrogate}/u.test(text))
    throw invalid("has half of a surrogate pair", "Write the whole character.");
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    throw invalid("is a number that JavaScript rounds", "Put it in quotes.");
  knownSecrets.addDefines({ [key]: String(value) });
}

/** Reads a JSON or dotenv file to the values that Flutter's `--dart-define-from-file` gives. */
export function readDefineFile(file: string): Defines {
  const stats = status(file);
  if (!stats?.isFile()) {
    throw new UsageError({
      code: "define-file-not-found",
      message: `The define file ${file} ${stats ? "is a folder or a pipe" : "does not exist"}.`,
      hint: stats
        ? "A build may read it more than once, so save the defines in a file."
        : "A path on the command line counts from the current folder, one in the config from the config's.",
    });
  }
  if (stats.size > MAX_FILE_BYTES) {
    throw new UsageError({
      code: "define-invalid",
      message: `The define file has over ${MAX_FILE_BYTES} bytes.`,
      hint: TOO_LARGE_HINT,
      location: { file },
    });
  }
  const text = readText(file);
  const code = "define-file-invalid";
  // UTF-16 with no byte-order mark has a zero byte beside each of its first letters.
  if (text.slice(0, 2).includes("\0")) throw new UsageError({ code, ...notUtf8(file) });
  const defines = text.trimStart().startsWith("{") ? fromJson(text, file) : fromDotenv(text, file);
  if (Object.keys(defines).length > MAX_DEFINES)
    throw invalidFile(`The file has over ${MAX_DEFINES} defines.`, file);
  const problem = encodingProblem(file, Object.entries(defines).flat());
  if (problem) throw new UsageError({ code, ...problem });
  return defines;
}

const JSON_STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function fromJson(text: string, file: string): Defines {
  try {
    JSON.parse(text);
  } catch (error) {
    // The parser's message may quote the file, and these files hold secrets.
    const at = /at position (\d+)/.exec((error as Error).message)?.[1];
    const line = at === undefined ? undefined : text.slice(0, Number(at)).split("\n").length;
    throw invalidFile("The define file is not valid JSON.", file, line);
  }
  // JavaScript would turn 1.0 into 1, round long integers and sort keys such as "2". Dart does none of that,
  // so every number becomes a string first, and every string gets a prefix that keeps keys in their order.
  const marked = text.replace(JSON_STRING_OR_NUMBER, (token) =>
    token.startsWith('"') ? `"_${token.slice(1)}` : `"_${dartNumber(token)}"`,
  );
  const entries = Object.entries(JSON.parse(marked) as Record<string, unknown>);
  return Object.fromEntries(entries.map(([key, value]) => [key.slice(1), dartToString(value, file, 0)]));
}

function dartNumber(token: string): string {
  if (/^-?\d{1,19}$/.test(token) && BigInt.asIntN(64, BigInt(token)) === BigInt(token))
    return String(BigInt(token));
  const value = Number(token);
  return Object.is(value, -0) ? "-0.0" : String(value).replace(/^-?\d+$/, "$&.0");
}

const MAX_NESTING = 100;

function dartToString(value: unknown, file: string, depth: number): string {
  if (depth > MAX_NESTING) throw invalidFile(`A value is nested over ${MAX_NESTING} levels deep.`, file);
  if (typeof value === "string") return value.slice(1);
  if (value === null || typeof value !== "object") return String(value);
  const show = (item: unknown): string => dartToString(item, file, depth + 1);
  if (Array.isArray(value)) return `[${value.map(show).join(", ")}]`;
  const pairs = Object.entries(value).map(([key, item]) => `${show(key)}: ${show(item)}`);
  return `{${pairs.join(", ")}}`;
}

const ASSIGNMENT = /^([A-Za-z_]\w*)\s*=\s*(.*)$/s;
const QUOTED = /^(["'`])(.*)\1\s*(?:#.*)?$/s;
const BARE = /^([^#\s]*)\s*(?:#.*)?$/s;

/** The last line of wrapped base64 ends in padding, and so looks like an assignment whose name is part of the secret. */
const PADDED = /^\w+=+["'`]?$/;
const WORDS_WITH_NO_VALUE = /^([A-Z\d_]+|[a-z][a-z\d_]*([A-Z][a-z]{2,}\d?)*)=$/;

function continuesValue(line: string, valueAbove = ""): boolean {
  return PADDED.test(line) && !WORDS_WITH_NO_VALUE.test(line) && /[\w+/-]{16}$/.test(valueAbove.slice(-16));
}

function opensBlock(value: string): boolean {
  return value.startsWith('"""') || /^["'`]?-----BEGIN [^-]*-----$/.test(value);
}

function fromDotenv(text: string, file: string): Defines {
  const entries: [string, string][] = [];
  for (const [index, raw] of text.split(/\r\n|\r|\n/).entries()) {
    const line = raw.trim();
    if (line === "" || line.startsWith("#")) continue;
    const [, key, value = ""] = ASSIGNMENT.exec(line) ?? [];
    if (key === undefined && /^[ \t]*\{/m.test(text) && entries.length === 0)
      throw invalidFile("This line comes before the JSON object, where nothing may.", file, index + 1);
    // The line itself stays out of the message: these files hold secrets.
    if (key === undefined) throw invalidFile("This line is not of the form KEY=value.", file, index + 1);
    if (opensBlock(value)) throw invalidFile("This line starts a multi-line value.", file, index + 1);
    if (continuesValue(line, entries.at(-1)?.[1])) {
      const message = "This line seems to continue the value above. If it is a define, quote its value.";
      throw invalidFile(message, file, index + 1);
    }
    entries.push([key, QUOTED.exec(value)?.[2] ?? BARE.exec(value)?.[1] ?? value]);
  }
  return Object.fromEntries(entries);
}

function invalidFile(message: string, file: string, line?: number): UsageError {
  return new UsageError({
    code: "define-file-invalid",
    message,
    hint: 'A define file is one JSON object, with no comment, final comma or NaN; or one KEY=value a line with no "export". Only JSON can hold a newline.',
    location: { file, line },
  });
}
