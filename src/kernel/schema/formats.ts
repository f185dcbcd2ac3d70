import { format127 } from "./format-127.ts";
import { format138 } from "./format-138.ts";
import type { Format } from "./layout.ts";

const all: readonly Format[] = [format127, { version: 130, dart: "3.12", layouts: {} }, format138];

export const formats: ReadonlyMap<number, Format> = new Map(all.map((format) => [format.version, format]));

/** The kernel formats that this library reads and writes, with the Dart release of each. */
export const supportedFormats: readonly { readonly version: number; readonly dart: string }[] = all.map(
  ({ version, dart }) => ({ version, dart }),
);
