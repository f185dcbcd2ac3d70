/** The compiler copies the value of a define or a const variable to each use, also into strings that interpolate it. */
import type { Build } from "../../../core/build.ts";
import type { Program } from "../../../kernel/index.ts";
import { isToolchainDefine } from "../../../system/secrets.ts";

/** A shorter text turns up inside others by chance. */
export const MIN_SUBSTRING = 6;

/** Gives a test for the strings that are one of `texts`, or hold one that is long enough. */
export function copyTest(texts: Iterable<string>): (text: string) => boolean {
  const whole = new Set(texts);
  const byStart = new Map<string, string[]>();
  for (const text of whole) {
    const start = text.slice(0, MIN_SUBSTRING);
    if (start.length === MIN_SUBSTRING && !byStart.get(start)?.push(text)) byStart.set(start, [text]);
  }
  return (text) => {
    for (let at = 0; byStart.size > 0 && at + MIN_SUBSTRING <= text.length; at++)
      if (byStart.get(text.slice(at, at + MIN_SUBSTRING))?.some((known) => text.startsWith(known, at)))
        return true;
    return whole.has(text);
  };
}

/** The user's defines that may be secrets: not switches, and not those that the SDKs set. */
export function textDefines({ defines }: Pick<Build, "defines">): [name: string, value: string][] {
  return Object.entries(defines).filter(
    ([name, value]) => !isToolchainDefine(name) && !["", "true", "false"].includes(value),
  );
}

/** Gives a test for the strings that may interpolate a short define: those that hold its value, in a package that names it. */
export function shortCopyTest(program: Program, build: Build): (text: string, library: string) => boolean {
  const packageOf = (uri: string): string => uri.split("/", 1)[0] as string;
  const short = textDefines(build).filter(([, value]) => value.length < MIN_SUBSTRING);
  const sources = short.length > 0 ? program.components.flatMap(({ sources }) => sources) : [];
  // A release for Wasm has no source text, so there any package may name it.
  const hasText = sources.some(
    ({ bytes, importUri }) => bytes.length > 0 && importUri.startsWith("package:"),
  );
  const defines = short.map(([name, value]) => {
    const naming = sources.filter(({ bytes }) => {
      const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      return !hasText || text.includes(`'${name}'`) || text.includes(`"${name}"`);
    });
    return { value, readers: new Set(naming.map(({ importUri }) => packageOf(importUri))) };
  });
  return (text, library) =>
    defines.some(({ value, readers }) => text.includes(value) && readers.has(packageOf(library)));
}

/** The name of the define that a string is a copy of. */
export function defineIn(text: string, build: Pick<Build, "defines">): string | undefined {
  return textDefines(build).find(([, value]) => copyTest([value])(text))?.[0];
}
