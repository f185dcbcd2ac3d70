/**
 * Kernel files link by concatenation. A library in a component of its own has tables of its own, so its bytes do
 * not depend on the rest of the program, and a later build can copy them.
 */
import { ByteWriter } from "../binary/bytes.ts";
import { Component } from "../binary/component.ts";
import { HEADER_SIZE } from "../binary/container.ts";
import { LibrarySlot } from "../binary/library-slot.ts";
import { SCOPED_TAG } from "../binary/metadata.ts";
import { writeComponent } from "../binary/write-component.ts";
import { encodeWtf8 } from "../binary/wtf8.ts";
import { Source } from "../model/source.ts";
import { copyLibrary } from "./copy-library.ts";

/**
 * A library by itself loses its metadata, which indexes the old tables. One kind is only a hint to the JIT, and an
 * incremental compile drops it too, from every library that it does not recompile. A format that is read on trial
 * is not split, so that the libraries which no transform looks at are only copied.
 */
export const canSplit = ({ isOnTrial, metadata }: Component): boolean =>
  !isOnTrial && metadata.tags.every((tag) => tag === SCOPED_TAG);

export function writeAlone(stored: LibrarySlot): Buffer {
  const { program } = stored.reference;
  const own = blankComponent(stored.component, (uri) => withoutText(uri, program.source(uri)));
  if (stored.span && !stored.isEdited) return copyLibrary(stored.component, stored.span, own);
  const slot = new LibrarySlot(own, stored.contents);
  return writeComponent(own, [slot], new Set([slot]), false);
}

/** What a component holds besides its libraries: `main`, and the text of the sources. */
export function writeHead(component: Component): Buffer {
  const { main, names, stored } = component;
  const head = blankComponent(component, () => undefined);
  for (const source of stored.sources
    .filter(({ fileUri }) => fileUri)
    .sort((a, b) => (a.fileUri < b.fileUri ? -1 : 1)))
    head.sources.add(source.renumbered((index) => head.names.indexOf(names.get(index))));
  if (main) head.names.indexOf(main);
  return writeComponent(Object.assign(head, { main }), [], new Set(), false);
}

function blankComponent(
  { header, names, bytes }: Component,
  sourceOf: (uri: string) => Source | undefined,
): Component {
  const find = (uri: string): Source | undefined => (uri ? sourceOf(uri) : undefined);
  const blank = new Component({ ...header, bytes: emptyComponent(bytes) }, names.root, find);
  // A library's list of its files cannot name the first source, and readers take the first string to be empty.
  blank.sources.indexOf("");
  blank.strings.indexOf("");
  return blank;
}

/** Readers take a file's text and lines from whichever component has them. */
function withoutText(fileUri: string, source: Source | undefined): Source {
  const out = new ByteWriter(0, 256);
  out.blob(encodeWtf8(fileUri));
  out.zeros(2);
  out.blob(encodeWtf8(source?.importUri || fileUri));
  return new Source(out.finish());
}

function emptyComponent(like: Buffer): Buffer {
  const out = new ByteWriter(0, 128);
  out.raw(like.subarray(0, HEADER_SIZE));
  out.uint(0);
  const start = out.at;
  // An empty table is just a count of zero, of four bytes or one. The metadata payloads have no count.
  const sections = [4, 1, 4, 1, 0, 4, 1, 0].map((size) => {
    out.zeros(size);
    return out.at - size;
  });
  out.words([...sections, 0]);
  out.boundaries([start]);
  out.word(out.at + 4);
  return out.finish();
}
