/** Selects libraries by globs, and the members that were written in them. */
import type { Member } from "../schema/nodes.ts";
import { type Globs, globMatcher, positive } from "./glob.ts";
import type { Library } from "./library.ts";
import { libraryHint } from "./misses.ts";
import type { Program } from "./program.ts";

/** `./bin/app.dart` is `bin/app.dart`. */
export const bare = (path: string): string => path.replace(/^(!?)\.\//, "$1");

type LibraryTest = (library: Library) => boolean;

function testFor(globs: readonly string[]): LibraryTest {
  const matches = globMatcher(globs.map(bare));
  return ({ uri, path }) => matches(path ? [uri, path] : uri);
}

/** Those of `all` whose URI or path matches. A transform is warned of each glob that matches none. */
export function matching(program: Program, globs: Globs, all: Library[]): Library[] {
  if (globs === "**") return all;
  const items = [globs].flat();
  for (const glob of program.journal.lookups && !program.isIncremental ? items : []) {
    if (all.some(testFor([positive(glob)]))) continue;
    program.unmatched({ message: `"${glob}" matches no library.`, hint: libraryHint(positive(glob), all) });
  }
  return all.filter(testFor(items));
}

interface Scope {
  /** Whether a library matches. */
  readonly isWanted: LibraryTest;
  /** The editable libraries that may hold the members of those that match, or copies of them. */
  readonly holders: Library[];
}

export function scopeOf(program: Program, globs: Globs): Scope {
  const editable = program.libraries();
  if (program.isIncremental) {
    // A recompiled class may hold copies from the mixin of any library that is running already.
    const matches = testFor([globs].flat());
    return { isWanted: (library) => library.role !== "platform" && matches(library), holders: editable };
  }
  const wanted = new Set(program.libraries(globs));
  const isWanted: LibraryTest = (library) => wanted.has(library);
  if (wanted.size === editable.length) return { isWanted, holders: editable };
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
  return { isWanted, holders: editable.filter(holds) };
}

export const writtenIn = ({ members }: Library, isWanted: LibraryTest): Member[] =>
  members.filter(({ origin }) => isWanted(origin.library));
