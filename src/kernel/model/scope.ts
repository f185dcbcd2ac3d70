/** Selects libraries by globs, and the members that were written in them. */
import type { Member } from "../schema/nodes.ts";
import { type Globs, globMatcher, positive } from "./glob.ts";
import type { Library } from "./library.ts";
import { libraryHint } from "./misses.ts";
import type { Program } from "./program.ts";

/** `./bin/app.dart` is `bin/app.dart`. */
export const bare = (path: string): string => path.replace(/^(!?)\.\//, "$1");

/** The libraries whose URI or path matches. A transform is warned of each glob that matches none. */
export function matching(program: Program, globs: Globs, withPlatform = false): Library[] {
  const all = program.contents.libraries.filter(({ role }) => withPlatform || role !== "platform");
  if (globs === "**") return all;
  const test = (items: readonly string[]): ((library: Library) => boolean) => {
    const matches = globMatcher(items.map(bare));
    return ({ uri, path }) => matches(path ? [uri, path] : uri);
  };
  const items = [globs].flat();
  for (const glob of program.journal.lookups && !program.isIncremental ? items : []) {
    if (all.some(test([positive(glob)]))) continue;
    program.unmatched({ message: `"${glob}" matches no library.`, hint: libraryHint(positive(glob), all) });
  }
  return all.filter(test(items));
}

/** The libraries that match, and the editable ones that may hold their members or copies of them. */
export function scopeOf(
  program: Program,
  globs: Globs,
): { wanted: ReadonlySet<Library>; holders: Library[] } {
  const wanted = new Set(matching(program, globs));
  const editable = program.libraries();
  if (editable.every((library) => wanted.has(library))) return { wanted, holders: editable };
  const files = new Set([...wanted].flatMap(({ slot }) => slot.storedFileUris()));
  // A library's list of its files never names the component's first source, so any library may copy a mixin from it.
  const isUnlisted = [...wanted].some(
    (library) =>
      library.slot.span?.source === 0 &&
      library.classes.some(
        (each) => each.isMixinDeclaration || each.isMixinClass || library.languageMajor < 3,
      ),
  );
  const holds = (library: Library): boolean =>
    isUnlisted || wanted.has(library) || library.slot.storedFileUris().some((uri) => files.has(uri));
  return { wanted, holders: editable.filter(holds) };
}

export const writtenIn = ({ members }: Library, wanted: ReadonlySet<Library>): Member[] =>
  members.filter(({ origin }) => wanted.has(origin.library));
