import { basename } from "node:path";
import { BuildError } from "../diagnostics/diagnostic.ts";

const MAX_LINE = 8191;

/** Windows runs a `.bat` or `.cmd` file through cmd.exe. This throws if the arguments would not arrive as they are. */
export function checkBatchArguments(command: string, args: readonly string[]): void {
  if (process.platform !== "win32" || !/\.(bat|cmd)$/i.test(command)) return;
  const name = basename(command);
  if (hasShellSyntax(args.join(" "))) {
    throw new BuildError({
      code: "tool-argument-unsafe",
      message: `${name} is a batch file, and cannot be given a line break, or one of & | < > ^ between quotation marks.`,
      hint: "Pass such a value in a file, as with --dart-define-from-file, or start the program behind the batch file.",
    });
  }
  if ([command, ...args].join('^" ^"').length > MAX_LINE) {
    throw new BuildError({
      code: "tool-arguments-too-long",
      message: `The arguments for ${name} are longer than the ${MAX_LINE} characters that a batch file can take.`,
      hint: "Name a folder in place of its files, or pass large values in a file.",
    });
  }
}

/** Each argument gets quotation marks around it, and cmd.exe takes any mark inside one for the end of those. */
function hasShellSyntax(text: string): boolean {
  const unquoted = text.split('"').filter((_, index) => index % 2 === 1);
  return /[\r\n]/.test(text) || /[&|<>^]/.test(unquoted.join(""));
}
