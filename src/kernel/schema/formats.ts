import { format127 } from "./format-127.ts";
import { format138 } from "./format-138.ts";
import { format141 } from "./format-141.ts";
import type { Format } from "./layout.ts";

/** Oldest first. The numbers in between belong to prereleases, whose layouts are not known. */
const all: readonly Format[] = [format127, { version: 130, dart: "3.12", layouts: {} }, format138, format141];

export const formats: ReadonlyMap<number, Format> = new Map(all.map((format) => [format.version, format]));

/** The kernel formats that this library reads and writes, with the Dart release of each. */
export const supportedFormats: readonly { readonly version: number; readonly dart: string }[] = all.map(
  ({ version, dart }) => ({ version, dart }),
);

export const newestFormat = all.at(-1) as Format;

/** Whether a format comes after all the known ones. Its files may still have the layout of the newest. */
export const isNewerFormat = (version: number): boolean => version > newestFormat.version;
