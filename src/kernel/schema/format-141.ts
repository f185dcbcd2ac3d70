import { fileUri } from "./fields.ts";
import { format138 } from "./format-138.ts";
import { derived, type Format } from "./layout.ts";

export const format141: Format = {
  ...format138,
  version: 141,
  dart: "3.14",
  layouts: {
    ...format138.layouts,
    // A part's file does not follow from its URI, so the one that was read is kept. A new part has no file.
    LibraryPart: { last: { fileUri: derived(fileUri, () => "") } },
  },
};
