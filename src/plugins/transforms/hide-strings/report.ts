/** The one warning about the strings that stay. It says where they are, and never what they are. */
import type { Build } from "../../../core/build.ts";
import type { Location, Program } from "../../../kernel/index.ts";
import { defineIn, MIN_SUBSTRING } from "./copies.ts";
import type { Occurrence } from "./survey.ts";

const SHOWN = 10;

interface Line {
  readonly text: string;
  readonly location: Location | undefined;
  readonly isInProject: boolean;
}

export function reportLeft(
  occurrences: readonly Occurrence[],
  isWanted: (occurrence: Occurrence) => boolean,
  program: Program,
  build: Build,
): void {
  const left = leftOf(occurrences, isWanted, build);
  if (left.length === 0) return;
  const lines = left
    .map((occurrence) => lineFor(occurrence, program, build))
    .sort((a, b) => Number(b.isInProject) - Number(a.isInProject) || compare(a.location, b.location));
  const texts = [...new Set(lines.map(({ text }) => text))];
  const more = texts.length > SHOWN ? [`... and ${texts.length - SHOWN} more places.`] : [];
  const count = left.length === 1 ? "1 string is" : `${left.length} strings are`;
  const location = lines[0]?.location;
  build.report({
    code: "string-not-hidden",
    severity: "warning",
    message: [`${count} not hidden:`, ...texts.slice(0, SHOWN), ...more].join("\n"),
    hint: "To hide a string, make the value that holds it at run time: without const, and not as a default.",
    location: location && program.onDisk(location),
  });
}

/** One occurrence of each string that the user wrote or defined, and that has to stay constant. */
function leftOf(
  occurrences: readonly Occurrence[],
  isWanted: (occurrence: Occurrence) => boolean,
  build: Build,
): Occurrence[] {
  // The user's code holds a copy of each constant that it takes from a dependency, such as an icon's font name.
  const ofDependencies = new Set(
    occurrences.flatMap(({ text, author }) => (author === "dependency" ? text : [])),
  );
  const isUsers = (text: string): boolean =>
    !ofDependencies.has(text) || (text.length >= MIN_SUBSTRING && defineIn(text, build) !== undefined);
  const left = new Map<string, Occurrence>();
  for (const it of occurrences)
    if (it.use === "fixed" && !left.get(it.text)?.location && isWanted(it) && isUsers(it.text))
      left.set(it.text, it);
  // A const object is changed where it is declared, and not where it is used.
  for (const it of occurrences.toReversed())
    if ((it.use === "public" || it.use === "private") && it.location && left.has(it.text))
      left.set(it.text, it);
  return [...left.values()];
}

function lineFor({ text, reason, location }: Occurrence, program: Program, build: Build): Line {
  const path = location && program.pathOf(location.file);
  const file = path ?? (location && program.source(location.file)?.importUri);
  const define = defineIn(text, build);
  const place = location ? `${file}:${location.line}` : "A dependency";
  return {
    text: `${place}: ${define ? `the define ${define}, ` : ""}${reason}`,
    location,
    isInProject: path !== undefined,
  };
}

function compare(a: Location | undefined, b: Location | undefined): number {
  if (!a || !b) return Number(!a) - Number(!b);
  return a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1;
}
