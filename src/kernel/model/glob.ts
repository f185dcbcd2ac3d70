import picomatch from "picomatch";

export type Globs = string | readonly string[];

/** picomatch lets `**` cross slashes only as a whole segment. Elsewhere it goes through as this character. */
const ANYTHING = "\uE000";
const INSIDE_SEGMENT = /(?<=[^/])\*\*|\*\*(?=[^/])/g;

function testFor(glob: string): (text: string) => boolean {
  if (glob === "**") return () => true;
  // Operators such as `[]` and `|` are names, not patterns.
  if (!/[*?{]/.test(glob)) return (text) => text === glob;
  const { source } = picomatch.makeRe(glob.replace(INSIDE_SEGMENT, ANYTHING), { dot: true });
  const pattern = new RegExp(source.replace(/\\?\uE000/g, ".*"));
  return (text) => text === glob || (text !== "" && pattern.test(text));
}

/**
 * A test for URIs or names. `*` stops at a slash and `**` does not; a glob that starts with `!` excludes.
 * Given a list, it takes the items as names of one thing.
 */
export function globMatcher(globs: Globs): (names: string | readonly string[]) => boolean {
  const all = [globs].flat();
  const included = all.filter((glob) => !glob.startsWith("!")).map(testFor);
  const excluded = all.filter((glob) => glob.startsWith("!")).map((glob) => testFor(glob.slice(1)));
  return (names) => {
    const passes = (test: (text: string) => boolean): boolean =>
      typeof names === "string" ? test(names) : names.some(test);
    return (included.length === 0 || included.some(passes)) && !excluded.some(passes);
  };
}

/** The glob without the `!` that makes it exclude. */
export const positive = (glob: string): string => glob.replace(/^!/, "");
