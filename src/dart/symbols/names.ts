import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { readText } from "../../system/files/text.ts";
import { stemOf, symbolFile } from "./files.ts";

const NAME = /[A-Za-z_$][\w$]*/g;

/**
 * Where the VM and the core libraries put names. Short names are also words, such as `OK` or `to`, so the
 * rest of a message is left alone.
 */
const PLACES = new RegExp(
  [
    /(?<=\b(?:Instance of|[Tt]ype|[Cc]lass|method|getter|setter|constructor|[Ff]ield|[Ll]ocal|Function|named) ')[^']+(?=')/,
    /(?<=\b(?:Tried calling|Found): )[\w$.]+/,
    /(?<=\b(?:Fatal|Non-fatal) Exception: )[\w$]+(?=\s*$|: )/,
    // As Sentry titles an exception that has no message of its own.
    /(?<![\w$])([\w$]+)(?=: Instance of '\1['<])/,
    /(?<=\bClosure: )[^']*?(?= from Function|$)/,
    // A frame as `package:stack_trace` prints it.
    /^\w+ \d+(?::\d+)? {2,}(?:new )?[\w$.<>]+$/,
    // A frame of a build without split debug information, and its file.
    /(?<=#\d+ {2,8})(?:new )?[\w$.|]+(?=.* \(\S+\))|(?<=#\d+ .{1,500} \()\w+(?=(?::\d+)*\))/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** An exception's class, alone or before its message, as Sentry titles an issue. */
const TITLE = /(?<=^\s{0,80})[A-Za-z_$][\w$]*(?:<[\w$<>, ?]{1,200}>)?(?=\s*$|: )/;

/** The real name behind each short one. */
export type NameMap = ReadonlyMap<string, string>;

/** Reads gen_snapshot's list of each name and its replacement. */
export function readNameMap(path: string): NameMap {
  const list = parse(path);
  const real = new Map<string, string>();
  // A private name has its library's key after an @, which messages leave out.
  const plain = (name = ""): string => name.replace(/@\d+/g, "");
  for (let index = 0; index < list.length; index += 2) real.set(plain(list[index + 1]), plain(list[index]));
  return real;
}

/** The name map that lies beside this debug information, if there is one. */
export function nameMapOf(symbols: string): NameMap | undefined {
  const path = symbolFile(stemOf(symbols), "obfuscation.json");
  return path === undefined ? undefined : readNameMap(path);
}

export function restoreNames(line: string, names: NameMap): string {
  return line.replace(PLACES, (place) => restoreEach(place, names));
}

function restoreEach(text: string, names: NameMap): string {
  return text.replace(NAME, (name) => names.get(name) ?? name);
}

/** Only for the first line of a text, since any log has other lines that start with a short word. */
export function restoreTitle(line: string, names: NameMap): string {
  return line.replace(TITLE, (title) => restoreEach(title, names));
}

function parse(path: string): string[] {
  try {
    const list: unknown = JSON.parse(readText(path));
    if (Array.isArray(list) && list.every((name) => typeof name === "string")) return list;
  } catch {
    // The message below says all.
  }
  throw new UsageError({
    code: "name-map-invalid",
    message: "This is not the name map of an obfuscated build.",
    hint: "Restore the file as the build wrote it.",
    location: { file: path },
  });
}
