import { readFileSync } from "node:fs";
import type { Build, Output } from "../../api.ts";

/** The VM keeps a string in Latin-1 or, if it must, in UTF-16. Kernel files and assets are in UTF-8. */
function encodings(text: string): Buffer[] {
  const narrow = Buffer.from(text, "latin1");
  return [
    Buffer.from(text),
    Buffer.from(text, "utf16le"),
    ...(narrow.toString("latin1") === text ? [narrow] : []),
  ];
}

export async function checkForbidden(
  texts: readonly string[],
  { bundle }: Output,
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
  const found = await build.step({
    name: "find forbidden strings",
    quiet: true,
    inputs: { "the output": files, "the forbidden texts": texts },
    run: () =>
      files.flatMap(({ path, file }) => {
        const bytes = readFileSync(file.path);
        const present = texts.filter((text) => encodings(text).some((encoded) => bytes.includes(encoded)));
        return present.map((text) => ({ text, path }));
      }),
  });
  for (const { text, path } of found) {
    build.report({
      code: "string-forbidden",
      severity: "error",
      message: `${JSON.stringify(text)} is forbidden, but is still in ${path}.`,
      hint: build.precompiled
        ? 'If no warning says where it was left, it is a name, which --obfuscate hides, or is in an asset or outside "library".'
        : "This format holds the text of the sources. Build machine code.",
    });
  }
}
