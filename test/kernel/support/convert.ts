import { codecFor } from "../../../src/kernel/binary/codec.ts";
import { writeComponent } from "../../../src/kernel/binary/write-component.ts";
import { readProgram } from "../../../src/kernel/index.ts";
import { formats } from "../../../src/kernel/schema/formats.ts";

/** The same program in another format. No compiler of format 138 can be had, so this makes its files. */
export function convert(bytes: Uint8Array, version: number) {
  const parts = readProgram(bytes).components.map(({ libraries }) => {
    const slots = libraries.map(({ slot }) => slot);
    const { component } = slots[0];
    // All is decoded before the codec changes. Constants have one layout in every format, and are copied.
    for (const library of libraries) library.visit({});
    Object.assign(component, { codec: codecFor(formats.get(version)) });
    const written = writeComponent(component, slots, new Set(slots), false);
    written.writeUInt32BE(version, 4);
    return written;
  });
  return Buffer.concat(parts);
}
