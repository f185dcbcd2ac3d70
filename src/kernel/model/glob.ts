import picomatch from "picomatch";

export type Globs = string | readonly string[];

/**
 * A test for URIs or names. `*` stops at a slash and `**` does not; a glob that starts with `!` excludes.
 * Given a list, it takes the items as names of one thing.
 */
export function globMatcher(globs: Globs): (names: string | readonly string[]) => boolean {
  const all = [globs].flat();
  const any = (patterns: string[]): ((text: string) => boolean) => {
    // Operators such as `[]` and `|` are names, not patterns.
    const tests = patterns.filter((glob) => /[*?{]/.test(glob)).map((glob) => picomatch(glob, { dot: true }));
    return (text) => patterns.includes(text) || tests.some((test) => test(text));
  };
  const included = all.filter((glob) => !glob.startsWith("!"));
  const isIncluded = included.length === 0 || included.includes("**") ? (): boolean => true : any(included);
  const isExcluded = any(all.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return (names) => [names].flat().some(isIncluded) && ![names].flat().some(isExcluded);
}
