import { BuildError } from "../diagnostics/diagnostic.ts";

/** One rule in the Makefile syntax that Make, Ninja and Xcode read. */
export function renderDepfile(outputs: readonly string[], inputs: readonly string[]): string {
  return `${outputs.map(escapePath).join(" ")}:${inputs.map((input) => ` ${escapePath(input)}`).join("")}\n`;
}

function escapePath(path: string): string {
  if (/[\r\n]/.test(path)) {
    throw new BuildError({
      code: "depfile-path-invalid",
      message: `A depfile cannot name ${JSON.stringify(path)}, which has a line break.`,
      hint: "Rename the file or folder, or leave out --depfile.",
    });
  }
  // A drive letter's colon is understood as it is.
  return path.replace(/(\\*)([ \t#]|(?<!^[A-Za-z]):)/g, "$1$1\\$2").replaceAll("$", "$$$$");
}
