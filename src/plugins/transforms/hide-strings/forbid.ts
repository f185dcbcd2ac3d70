import { readFileSync } from "node:fs";
import type { Output } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { quote } from "./quote.ts";

/** The VM keeps a string in Latin-1 or, if it must, in UTF-16. Kernel files and assets are in UTF-8. */
function encodings(text: string): Buffer[] {
  const narrow = Buffer.from(text, "latin1");
  return [
    Buffer.from(text),
    Buffer.from(text, "utf16le"),
    ...(narrow.toString("latin1") === text ? [narrow] : []),
  ];
}

/** @param code The machine code before any compression, which takes a text out of sight but not out of the output. */
export async function checkForbidden(
  texts: readonly string[],
  { bundle }: Output,
  code: HashedFile | undefined,
  build: Build,
): Promise<void> {
  if (build.mode === "debug") {
    build.report({
      code: "string-forbid-unchecked",
      severity: "info",
      message: 'hide-strings does not check "forbid" in a debug build, which holds the text of its sources.',
    });
    return;
  }
  const files = bundle.entries.flatMap((entry) => ("file" in entry ? [entry] : []));
  if (code) files.push({ path: "the machine code, before it is compressed", file: code });
  const found = await build.step({
    name: "find forbidden strings",
    quiet: true,
    inputs: { "the output": files, "the forbidden texts": texts },
    run() {
      const places = texts.map((): string | null => null);
      for (const { path, file } of files) {
        const bytes = readFileSync(file.path);
        for (const [index, text] of texts.entries())
          if (encodings(text).some((encoded) => bytes.includes(encoded))) places[index] ??= path;
      }
      return places;
    },
  });
  for (const [index, text] of texts.entries()) {
    const path = found[index];
    if (!path) continue;
    build.report({
      code: "string-forbidden",
      severity: "error",
      message: `${quote(text, build)} is forbidden, but is still in ${path}.`,
      hint: build.precompiled
        ? 'If no warning says where it was left, it is a name, which --obfuscate hides, or is in an asset or outside "library".'
        : "This format holds the text of the sources. Build machine code.",
    });
  }
}
