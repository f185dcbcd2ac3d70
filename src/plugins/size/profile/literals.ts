import { readFileSync } from "node:fs";
import { tryLookInto } from "../../../kernel/binary/look-into.ts";
import type { Inspector, Library, Member, Program } from "../../../kernel/index.ts";
import type { HashedFile } from "../../../system/digest.ts";

/** A piece of a string that its literal is likely to spell the same way. */
const PLAIN_RUN = /[^\\'"$\p{Cc}]{8}/u;
const WINDOW = 8;

/** Where a string is written. */
export interface Origin {
  readonly library: string;
  readonly class: string | undefined;
  readonly member: string;
}

/**
 * Finds the members in whose source these strings stand. The profile cannot tell: the compiler moves a constant
 * to whatever uses it, even into `print`. `kernel` is from before tree shaking.
 */
export function findOrigins(texts: ReadonlySet<string>, kernel: HashedFile): Map<string, Origin> {
  return tryLookInto(readFileSync(kernel.path), (program) => originsIn(program, texts)) ?? new Map();
}

function originsIn(program: Program, texts: ReadonlySet<string>): Map<string, Origin> {
  const origins = new Map<string, Origin>();
  const members = new Map<string, Member>();
  for (const library of suspects(program, texts)) {
    for (const member of library.members) {
      const note = ({ value }: { value: string }): void => {
        // A named constant beats the functions that use it.
        const isBetter =
          !members.has(value) || (member.kind === "Field" && members.get(value)?.kind !== "Field");
        if (texts.has(value) && isBetter) members.set(value, member);
      };
      member.visit({ StringLiteral: note, StringConstant: note } satisfies Inspector);
    }
  }
  for (const [text, { kind, name, library, enclosingClass }] of members) {
    const member = kind === "Constructor" ? `new ${enclosingClass?.name}.${name}` : `${name}`;
    origins.set(text, { library: library.uri, class: enclosingClass?.name, member });
  }
  return origins;
}

/** The libraries whose text has a piece of one of the strings. To decode them all would take longer than the report. */
function suspects(program: Program, texts: ReadonlySet<string>): Set<Library> {
  const mentionsOne = searcher([...texts].flatMap((text) => PLAIN_RUN.exec(text) ?? []));
  const uris = program.components
    .flatMap(({ sources }) => sources)
    .filter(({ bytes }) => mentionsOne(bytes))
    .map(({ importUri }) => importUri);
  const libraries = program.libraries();
  // A part file does not say whose it is, but that library is in the same package.
  const packageOf = (uri: string): string | undefined => uri.split("/")[0];
  const withParts = new Set(uris.filter((uri) => !program.findLibrary(uri)).map(packageOf));
  return new Set([
    ...uris.flatMap((uri) => program.findLibrary(uri) ?? []),
    ...libraries.filter(({ uri }) => withParts.has(packageOf(uri))),
  ]);
}

/** Looks for all the pieces in one pass, by a hash of the last eight bytes. A false hit only costs time. */
function searcher(pieces: readonly string[]): (bytes: Uint8Array) => boolean {
  const roll = (hash: number, byte: number): number => (hash << (32 / WINDOW)) ^ byte;
  const slotOf = (hash: number): number => Math.imul(hash, 0x9e3779b1) >>> 12;
  const hashes = new Set(pieces.map((piece) => Buffer.from(piece).subarray(0, WINDOW).reduce(roll, 0)));
  const filter = new Uint8Array(2 ** 20);
  for (const hash of hashes) filter[slotOf(hash)] = 1;
  return (bytes) => {
    for (let at = 0, hash = 0; at < bytes.length; at++) {
      hash = roll(hash, bytes[at] as number);
      if (filter[slotOf(hash)] && hashes.has(hash)) return true;
    }
    return false;
  };
}
