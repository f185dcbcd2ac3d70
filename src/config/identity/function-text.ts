import { compileFunction } from "node:vm";

export const textOf = (fn: object): string => Function.prototype.toString.call(fn);

export const isNative = (value: unknown): boolean =>
  typeof value === "function" && /^function[^(]*\(\) \{ \[native code\] \}$/.test(textOf(value));

const WORD = /(?<![^.]\.|[\p{ID_Continue}$])[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;

/** Those of `variables` that the function may use. With `eval`, that is all. */
export function variablesUsed(text: string, variables: readonly string[]): readonly string[] {
  const words = new Set(text.match(WORD));
  const isUsed = (name: string): boolean =>
    words.has(name) &&
    isCode(
      text,
      text.replace(WORD, (word) => (word === name ? "@" : word)),
    );
  return isUsed("eval") ? variables : variables.filter(isUsed);
}

/** Whether `text` is an arrow function that uses the `this` around it, which not even a debugger can read. */
export function capturesThis(text: string): boolean {
  const arrow =
    !/^(?:async\s+)?(?:function|class)\b/.test(text) && /^(?:async\s*)?(?:\(|[^\s(]+\s*=>)/.test(text);
  return arrow && isCode(text, text.replace(/\b(?:this|super)\b/g, "@"));
}

export function importsDynamically(text: string): boolean {
  return isCode(text, text.replace(/(?<![.\w$])import(?=\s*\()/g, "@"));
}

/** Whether a word that `marked` has replaced by `@` was code. V8 accepts a stray `@` only in a string or a comment. */
function isCode(text: string, marked: string): boolean {
  return marked !== text && ![`(${marked})`, `({${marked}})`].some(parses);
}

function parses(code: string): boolean {
  try {
    compileFunction(code);
    return true;
  } catch {
    return false;
  }
}
