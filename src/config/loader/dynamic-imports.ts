import { parse } from "es-module-lexer/minimal/js";

/** Makes each `import(...)` in CommonJS source a call of `callee`. */
export function redirectImports(source: string, callee: string): string {
  if (!/\bimport\s*\(/.test(source)) return source;
  const [imports] = parse(source);
  const starts = imports.flatMap(({ d: parenthesis, ss: start }) => (parenthesis >= 0 ? start : []));
  const resumes = [0, ...starts.sort((a, b) => a - b).map((start) => start + "import".length)];
  return resumes.map((from, index) => source.slice(from, starts[index])).join(callee);
}
