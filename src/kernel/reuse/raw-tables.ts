import { ByteReader } from "../binary/bytes.ts";
import type { Component } from "../binary/component.ts";

/** A component's stored strings and names as numbers, for work that goes over all of them and needs no objects. */
export interface RawTables {
  /** Where each string starts in the component, and then where the last ends. */
  readonly stringStarts: Uint32Array;
  /** For each name, the index of its parent, or -1. */
  readonly nameParents: Int32Array;
  /** For each name, the index of its last part among the strings. */
  readonly nameStrings: Uint32Array;
}

const known = new WeakMap<Component, RawTables>();

export function rawTablesOf(component: Component): RawTables {
  const tables = known.get(component) ?? read(component);
  known.set(component, tables);
  return tables;
}

function read({ bytes, sections: [, , , namesAt, , , stringsAt] }: Component): RawTables {
  const reader = new ByteReader(bytes, stringsAt);
  const offsets = new Uint32Array(reader.count() + 1);
  for (let index = 1; index < offsets.length; index++) offsets[index] = reader.uint();
  const stringStarts = offsets.map((offset) => reader.at + offset);

  reader.at = namesAt;
  const nameParents = new Int32Array(reader.count());
  const nameStrings = new Uint32Array(nameParents.length);
  for (let index = 0; index < nameParents.length; index++) {
    nameParents[index] = reader.uint() - 1;
    nameStrings[index] = reader.uint();
  }
  return { stringStarts, nameParents, nameStrings };
}
