import { compileFunction } from "node:vm";

export const textOf = (fn: object): string => Function.prototype.toString.call(fn);

export const isNative = (value: unknown): boolean =>
  typeof value === "function" && /^function[^(]*\(\) \{ \[native code\] \}$/.test(textOf(value));

const WORD = /(?<![^.]\.|[\p{ID_Continue}$])[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;

/** Every word that could name a variable. */
export function namesIn(text: string): Set<string> {
  return new Set(text.match(WORD));
}

/** Whether `name` stands in the code, and not only in its strings and comments. */
export function usesName(text: string, name: string): boolean {
  return isCode(
    text,
    text.replace(WORD, (word) => (word === name ? "@" : word)),
  );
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
