import type { Build, Bundle } from "../../api.ts";

/** One target's part of a Flutter app. */
export function packageFlutter({ target, library }: Build): Bundle | undefined {
  const { layout } = target;
  if (!layout || target.container === "macho") return undefined;
  return {
    directory: layout.directory,
    artifacts: { [target.name]: library ? layout.library : `${layout.assets}/kernel_blob.bin` },
    entries: library ? [{ path: layout.library, file: library.file }] : [],
  };
}
