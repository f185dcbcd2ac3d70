import { BuildError, type Diagnostic } from "../diagnostics/diagnostic.ts";
import type { OutputKind } from "./destination.ts";
import { status } from "./status.ts";

/** One line that starts with an absolute path. A pubspec's `name: app` would also pass for a rule. */
const OWN_RULE = /^(\/[^/*\s]|[A-Za-z]:\\|\\\\)[^\n]*:[^\n]*\n?$/;

export const DEPFILE: OutputKind = {
  name: "a depfile",
  // Another tool's is known by its name. Sources in the language D have that name too, and semicolons.
  matches: (head, path) => OWN_RULE.test(head) || (/\.(d|deps?|depfile)$/i.test(path) && !/[;\0]/.test(head)),
};

/** The inputs that a depfile lists, read as Flutter and Dart's compilers mean them. Undefined if it is not one rule. */
export function depfileInputs(text: string): string[] | undefined {
  const [, inputs, ...more] = text.split(/:(?:[ \r\n]|$)/);
  if (inputs === undefined || more.length > 0) return undefined;
  const words = inputs.replace(/\\\r?\n\t*/g, " ").match(/(?:\\.|[^ \r\n\\])+/g) ?? [];
  return words.map((word) => word.replace(/\\(.)/g, "$1"));
}

/** One rule, with the escapes that Make, Ninja and Xcode share. */
export function renderDepfile(outputs: readonly string[], inputs: readonly string[]): string {
  return `${outputs.map(escapePath).join(" ")}:${inputs.map((input) => ` ${escapePath(input)}`).join("")}\n`;
}

/** A rule for any reader. It refuses the paths that are syntax to Make, and have no escape that Ninja reads. */
export function renderPortableDepfile(outputs: readonly string[], inputs: readonly string[]): string {
  const targets = outputs.map((path) => asWord(path, /[;=\t\v\f]/));
  const sources = inputs.map((path) => asWord(path, /[;|\v\f]/));
  // Make takes a "=" in the first word after the colon for an assignment, but not in a later one.
  const first = sources.find((path) => !path.includes("="));
  if (first === undefined && sources[0]) throw unnameable(sources[0], 'a "=", as every other input has');
  return renderDepfile(targets, [...new Set([first ?? [], sources].flat())]);
}

/** Make takes an output with a "%" for a pattern. That is not refused, since Ninja reads it rightly. */
export function patternWarning(outputs: readonly string[]): Diagnostic | undefined {
  const path = outputs.find((output) => output.includes("%"));
  if (path === undefined) return undefined;
  return {
    code: "depfile-path-invalid",
    severity: "warning",
    message: `Make will ignore this depfile, since the output ${JSON.stringify(path)} has a "%". Ninja reads it.`,
    hint: "For Make, choose another folder with --out.",
  };
}

/** Make reads `a(b)` as a member of an archive, and a final backslash or space as part of the separator. */
const BAD_END = /(\(.*\)|[\\ \t])$/;

function asWord(path: string, syntax: RegExp): string {
  const [character] = syntax.exec(path) ?? [];
  if (character) throw unnameable(path, `a ${JSON.stringify(character)}`);
  if (!BAD_END.test(path)) return path;
  if (status(path)?.isDirectory()) return `${path}/.`;
  throw unnameable(path, `a final ${JSON.stringify(path.at(-1))}`);
}

function escapePath(path: string): string {
  if (/[\r\n]/.test(path)) throw unnameable(path, "a line break");
  // A drive letter's colon is understood as it is.
  return path.replace(/(\\*)([ \t#]|(?<!^[A-Za-z]):)/g, "$1$1\\$2").replaceAll("$", "$$$$");
}

function unnameable(path: string, what: string): BuildError {
  return new BuildError({
    code: "depfile-path-invalid",
    message: `A depfile cannot name ${JSON.stringify(path)}, which has ${what}.`,
    hint: "Rename the file or folder, or leave out --depfile.",
  });
}
