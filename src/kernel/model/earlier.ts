import type { Component } from "../binary/component.ts";
import { LibrarySlot } from "../binary/library-slot.ts";
import type { StoredTables } from "../binary/stored-tables.ts";

/** The position and the file of each library of a component, by URI. */
type Directory = ReadonlyMap<string, { readonly index: number; readonly fileUri: string }>;

const directories = new WeakMap<StoredTables, Directory>();

function directoryOf(component: Component): Directory {
  const directory =
    directories.get(component.stored) ??
    new Map(
      component.libraries.map(({ reference, source }, index) => [
        reference.name,
        { index, fileUri: component.sources.get(source).fileUri },
      ]),
    );
  directories.set(component.stored, directory);
  return directory;
}

/** The libraries that are running already. A hot reload looks at a few of thousands, so each is read on demand. */
export class EarlierLibraries {
  /** @param components Later ones win. */
  constructor(private readonly components: readonly Component[]) {}

  get uris(): string[] {
    return this.components.flatMap((component) => [...directoryOf(component).keys()]);
  }

  read(uri: string): LibrarySlot | undefined {
    for (const component of this.components.toReversed()) {
      const entry = directoryOf(component).get(uri);
      if (entry) return new LibrarySlot(component, component.libraryAt(entry.index));
    }
    return undefined;
  }

  /** The URI of a library whose file passes the test. */
  findByFile(test: (fileUri: string) => boolean): string | undefined {
    for (const component of this.components)
      for (const [uri, { fileUri }] of directoryOf(component)) if (test(fileUri)) return uri;
    return undefined;
  }
}
