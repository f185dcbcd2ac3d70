/** Decodes one class or function without the rest of its library, through the index that the library ends with. */
import type { Class } from "../model/class.ts";
import type { Procedure } from "../model/members.ts";
import { ByteReader } from "./bytes.ts";
import { type Component, type LibrarySpan, readTrailer, type Trailer } from "./component.ts";
import { Decoder } from "./decoder.ts";
import type { StoredTables } from "./stored-tables.ts";

/** Where the classes and functions of a library are, by name. */
type Directory = ReadonlyMap<
  string,
  readonly [trailer: Trailer, list: "classes" | "procedures", index: number]
>;

/** For each component, by the start of the library. */
const directories = new WeakMap<StoredTables, Map<number, Directory>>();

/** The library's imports are not in scope, so it must have no deferred ones. */
export function decodeSingle(
  component: Component,
  span: LibrarySpan,
  name: string,
): Class | Procedure | undefined {
  const entry = directoryOf(component, span).get(name);
  if (!entry) return undefined;
  const [trailer, list, index] = entry;
  const decoder = new Decoder(component, trailer[list][index] as number, span.end);
  decoder.enterItem(trailer, list, index);
  return component.codec.read[list === "classes" ? "Class" : "Procedure"](decoder);
}

function directoryOf(component: Component, span: LibrarySpan): Directory {
  const known = directories.get(component.stored) ?? new Map<number, Directory>();
  const directory = known.get(span.start) ?? readDirectory(component, span);
  directories.set(component.stored, known.set(span.start, directory));
  return directory;
}

function readDirectory({ bytes, names }: Component, { start, end }: LibrarySpan): Directory {
  const trailer = readTrailer(bytes, "Library", start, end);
  const entries = (["classes", "procedures"] as const).flatMap((list) =>
    trailer[list].slice(0, -1).flatMap((position, index) => {
      // A declaration starts with its tag and its reference.
      const { name, group } = names.get(new ByteReader(bytes, position + 1, end).uint() - 1);
      // A getter and a setter share their name.
      return list === "classes" || group === "@methods" ? [[name, [trailer, list, index]] as const] : [];
    }),
  );
  return new Map(entries);
}
