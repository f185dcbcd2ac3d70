import { ByteWriter } from "./bytes.ts";
import type { Component } from "./component.ts";
import type { LibraryBytes, LibrarySlot } from "./library-slot.ts";
import type { PlacedEntry } from "./metadata.ts";

/** The words of the component index besides one for each library. */
const INDEX_WORDS = 12;

/** What is written besides the libraries. */
export interface ComponentTables
  extends Pick<Component, "bytes" | "headerEnd" | "main" | "metadata" | "sources"> {
  readonly constants: Pick<Component["constants"], "entries">;
  readonly names: Pick<Component["names"], "indexOf" | "write">;
  readonly strings: Pick<Component["strings"], "write">;
}

/**
 * Writes a component at a cost that follows what was edited. Stored bytes hold their own positions, so each
 * untouched library stays exactly where it was, and the edited ones move behind them, leaving gaps.
 *
 * @param reencode Encodes the untouched libraries and the constants from their nodes too, instead of copying.
 */
export function writeComponent(
  component: ComponentTables,
  slots: readonly LibrarySlot[],
  edited: ReadonlySet<LibrarySlot>,
  reencode: boolean,
): Buffer {
  const out = new ByteWriter(0, component.bytes.length + 4096);
  out.raw(component.bytes.subarray(0, component.headerEnd));

  const libraryStarts: number[] = [];
  const metadata: (readonly PlacedEntry[])[] = [component.metadata.between(0, 1)];
  let trailer: Buffer = Buffer.alloc(0);
  const endLibrary = (position = 0): number => {
    out.zeros(Math.max(0, position - out.at - trailer.length));
    out.raw(trailer);
    libraryStarts.push(out.at);
    return out.at;
  };
  const startLibrary = (library: LibraryBytes): void => {
    out.raw(library.content);
    metadata.push(library.metadata);
    trailer = library.trailer;
  };
  for (const slot of slots) {
    if (!slot.span || edited.has(slot)) continue;
    const origin = endLibrary(slot.span.start);
    startLibrary(reencode ? slot.encode(origin, "reencoded") : slot.stored(slot.span));
  }
  for (const slot of slots) if (edited.has(slot)) startLibrary(slot.encode(endLibrary(), "edited"));
  endLibrary();

  // Encoding adds to the other tables, so it is over before they are written.
  const constants = component.constants.entries(reencode);
  const sections: number[] = [];
  const section = (write: () => void): void => {
    sections.push(out.at);
    write();
  };
  const constantOffsets: number[] = [];
  section(() => component.sources.write(out));
  section(() => {
    const start = out.at;
    out.uint(constants.length);
    for (const constant of constants) {
      constantOffsets.push(out.at - start);
      out.raw(constant);
    }
  });
  section(() => out.words([...constantOffsets, constants.length]));
  section(() => component.names.write(out));
  out.align();
  section(() => out.raw(component.metadata.payloads));
  section(() => component.metadata.writeMaps(out, metadata.flat()));
  section(() => component.strings.write(out));
  section(() => out.align(4 * (libraryStarts.length - 1 + INDEX_WORDS)));

  out.words(sections);
  out.word(component.main ? component.names.indexOf(component.main) + 1 : 0);
  out.boundaries(libraryStarts);
  out.word(out.at + 4);
  return out.finish();
}
