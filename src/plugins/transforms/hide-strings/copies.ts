/** The compiler copies the value of a define or a const variable to each use, also into strings that interpolate it. */
import type { Build } from "../../../core/build.ts";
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
export function textDefines({ defines }: Build): [name: string, value: string][] {
  return Object.entries(defines).filter(
    ([name, value]) => !isToolchainDefine(name) && !["", "true", "false"].includes(value),
  );
}

/** The name of the define that a string is a copy of. */
export function defineIn(text: string, build: Build): string | undefined {
  return textDefines(build).find(([, value]) => copyTest([value])(text))?.[0];
}
