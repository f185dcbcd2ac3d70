/** Reads the shell scripts of Xcode's phases, as far as they call Flutter or dart-build. */

/** One of Flutter's two steps. */
export type Step = "build" | "embed";

export interface FlutterCall {
  /** Where the command starts in the script. */
  readonly index: number;
  /** Undefined if the script does not show it, as when the action is a variable. */
  readonly step: Step | undefined;
  /** Whether `dart-build xcode --` stands before it. */
  readonly isWrapped: boolean;
  /** Whether a command can be put before it. After `source` or `sh -x`, that would break the script. */
  readonly canWrap: boolean;
}

/** A comment, or a word with its quotes. */
const TOKEN = /#.*|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|\$\([^()"]*\)|[^\s"';&|()<>\\])+/g;
const FLUTTERS_SCRIPT = /\/(xcode_backend|macos_assemble)\.(sh|dart)/;
const SHELL = /(?<=^|[\s;&|(])(?:(?:\/usr)?\/bin\/)?(?:ba|z)?sh[ \t]+$/;
/** A string in quotes, or any other character of a word. */
const WORD_PART = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'|\$\([^()"]*\)|[^\s"';&|()\x60]`;
/** After a separator, or after a pattern of `case`. */
const START = String.raw`(?:^|[\n;&|({]|(?:\bin|;;)\s+[^\s;()][^\n;()]*\))[ \t]*`;
/** The words after which the command is still to come. */
const LEAD = String.raw`(?:(?:if|elif|then|else|while|until|do|!|time|exec|(?:/usr/bin/)?env|\w+=(?:${WORD_PART})*)[ \t]+)*`;
const COMMAND_START = new RegExp(`${START}${LEAD}$`);
/** A command that runs none of its arguments. One that starts like `-f` is a test after `&&` in `[[ ]]`. */
const INERT_COMMAND = new RegExp(
  String.raw`${START}(?<!\([ \t]*)${LEAD}(?:echo|printf|chmod|ls|test|\[\[?|-[efrsx])[ \t](?:${WORD_PART}|[ \t])*$`,
);
/** The rest of a command whose output goes to a file or a program, which may run it. */
const PASSES_OUTPUT = /^[^\n;&|]*(\|(?!\|)|>(?!&|[ \t]*\/dev\/null))/;
const WRAPPER = /dart-build"? +xcode\b.* -- +$/;
/** How far before a command its wrapper may start. */
const REACH = 1000;
const STEPS: Readonly<Record<string, Step>> = { build: "build", embed: "embed", embed_and_thin: "embed" };
/** Actions that neither compile nor embed the app. */
const OTHER_ACTION = /^(prepare|thin|test_\w+)$/;

/** Comments become spaces, so that positions stay as they are. */
export function withoutComments(script: string): string {
  return script.replace(TOKEN, (token) => (token.startsWith("#") ? " ".repeat(token.length) : token));
}

/** Each mention of Flutter's script for Xcode that may compile or embed the app, by whatever path. */
export function flutterCalls(script: string): FlutterCall[] {
  const code = withoutComments(script);
  return [...code.matchAll(TOKEN)].flatMap(({ 0: word, index: start }) => {
    const path = word.replace(/["']/g, "");
    if (!FLUTTERS_SCRIPT.test(path)) return [];
    const after = code.slice(start + word.length);
    if (isOnlyNamed(code.slice(0, start), word, after)) return [];
    const action = /^[ \t]+(?!\d?>)([^\s;&|()<>]+)/.exec(after)?.[1]?.replace(/["']/g, "");
    if (OTHER_ACTION.test(action ?? "")) return [];
    const before = code.slice(0, start).replace(SHELL, "");
    return {
      index: before.length,
      step: /^\w+=/.test(path) ? undefined : stepOf(path, action),
      isWrapped: WRAPPER.test(before.replaceAll("\\\n", " ")),
      canWrap: COMMAND_START.test(before.replaceAll("\\\n", " ")),
    };
  });
}

/** As in `echo` or `chmod`, or in a test of whether the script exists. */
function isOnlyNamed(before: string, word: string, after: string): boolean {
  const joined = (text: string): string => text.replaceAll("\\\n", " ");
  return INERT_COMMAND.test(joined(before)) && !/\$\(|`/.test(word) && !PASSES_OUTPUT.test(joined(after));
}

/** Each word of a script without its quotes, and whether it is the command that `dart-build xcode --` runs. */
export function wordsOf(script: string): { readonly word: string; readonly isWrapped: boolean }[] {
  const code = withoutComments(script);
  return [...code.matchAll(TOKEN)].map(({ 0: word, index }) => ({
    word: word.replace(/\\(.)|["']/g, "$1"),
    isWrapped: WRAPPER.test(
      code
        .slice(Math.max(0, index - REACH), index)
        .replace(SHELL, "")
        .replaceAll("\\\n", " "),
    ),
  }));
}

/** On macOS, the step that builds takes no argument. */
export function stepOf(script: string, action: string | undefined): Step | undefined {
  if (!script.endsWith(".sh")) return undefined;
  if (action === undefined) return script.endsWith("macos_assemble.sh") ? "build" : undefined;
  return Object.hasOwn(STEPS, action) ? STEPS[action] : undefined;
}

/** The flags of each `dart-build xcode`, and whether a step follows them. */
export function ownCalls(script: string): { readonly flags: string; readonly wraps: boolean }[] {
  const code = withoutComments(script).replaceAll("\\\n", " ");
  return [...code.matchAll(/(?<!\becho\b[^\n;&|]*)dart-build"? +xcode\b([^\n;&|]*)/g)].map(
    ([, rest = ""]) => {
      const [flags = "", step] = rest.split(" -- ");
      return { flags, wraps: step !== undefined };
    },
  );
}
