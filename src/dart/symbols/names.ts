import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { readText } from "../../system/files/text.ts";

const NAME = /[A-Za-z_$][\w$]*/g;

/**
 * Where the VM and the core libraries put names. Short names are also words, such as `OK` or `to`, so the
 * rest of a message is left alone.
 */
const PLACES = new RegExp(
  [
    /(?<=\b(?:Instance of|[Tt]ype|[Cc]lass|method|getter|setter|constructor|[Ff]ield|[Ll]ocal|Function|named) ')[^']+(?=')/,
    /(?<=\b(?:Tried calling|Found): )[\w$.]+/,
    /(?<=\bClosure: )[^']*?(?= from Function|$)/,
    // A frame of a build without split debug information, and its file.
    /(?<=#\d+ {2,8})(?:new )?[\w$.|]+(?=.* \(\S+\))|(?<=#\d+ .{1,500} \()\w+(?=(?::\d+)*\))/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Reads gen_snapshot's list of each name and its replacement. The result restores the names in a line. */
export function readNameMap(path: string): (line: string) => string {
  const list = parse(path);
  const real = new Map<string, string>();
  // A private name has its library's key after an @, which messages leave out.
  const plain = (name = ""): string => name.replace(/@\d+/g, "");
  for (let index = 0; index < list.length; index += 2) real.set(plain(list[index + 1]), plain(list[index]));
  return (line) => line.replace(PLACES, (place) => place.replace(NAME, (name) => real.get(name) ?? name));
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
