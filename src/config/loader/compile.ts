import { createRequire } from "node:module";
import { compileFunction } from "node:vm";
import type { Jiti } from "jiti";
import { CodeCache } from "../../cache/code-cache.ts";
import { digestOf } from "../../system/digest.ts";

const nodeRequire = createRequire(import.meta.url);
const compiled = new CodeCache("modules");

/** How jiti reports a syntax error: as code that starts with this, and goes on with JSON. */
const SYNTAX_ERROR = "exports.__JITI_ERROR__ = ";

/** jiti resolves and compiles. It runs nothing, since it cannot say what it ran, nor run all of it anew. */
export function jitiFor(file: string): Jiti {
  const { createJiti } = nodeRequire("jiti") as typeof import("jiti");
  return createJiti(file, { fsCache: false, interopDefault: true });
}

const isTypeScript = (file: string): boolean => /\.[cm]?tsx?$/.test(file);

/** As in Node, a `.js` file is CommonJS if it parses as that. */
export function isCommonJs(file: string, source: string): boolean {
  if (isTypeScript(file) || file.endsWith(".mjs")) return false;
  if (file.endsWith(".cjs") || !/\b(?:import|export|await|require|module)\b/.test(source)) return true;
  try {
    compileFunction(source, ["exports", "require", "module", "__filename", "__dirname"]);
    return true;
  } catch {
    return false;
  }
}

/** Turns TypeScript or an ES module into a function's body. With `async`, its imports are awaited. */
export function compileModule(file: string, source: string, async: boolean): string {
  const { version } = nodeRequire("jiti/package.json") as { version: string };
  const name = digestOf(JSON.stringify([version, file, async, source]));
  const kept = compiled.read(name);
  if (kept) return kept.toString();

  const code = jitiFor(file).transform({ filename: file, source, async, ts: isTypeScript(file) });
  if (code.startsWith(SYNTAX_ERROR)) {
    const { code: kind, message, line, column } = JSON.parse(code.slice(SYNTAX_ERROR.length));
    throw new SyntaxError(`${kind}: ${message.trim()} (${file}:${line}:${column})`);
  }
  compiled.write(name, Buffer.from(code));
  return code;
}
