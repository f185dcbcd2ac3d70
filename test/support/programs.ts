import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { built, type CliOptions, dartProject, runBuilt } from "./cli.ts";
import type { Tree } from "./files.ts";

export const printing = (expression: string, before = "") =>
  `${before}\nvoid main() {\n  print(${expression});\n}\n`;

/** A package whose program prints `hello`. */
export const helloProject = (files: Tree = {}) =>
  dartProject({ "bin/app.dart": printing("'hello'"), ...files });

/** Builds, runs, and gives what the program printed. */
export async function printed(cwd: string, args: string[], options?: CliOptions) {
  const { stdout, stderr, exitCode } = await runBuilt(await built(cwd, args, options));
  if (exitCode !== 0) throw new Error(`The program failed:\n${stderr}`);
  return stdout;
}

export const sha256 = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex");

export function filesUnder(dir: string) {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
}

/** The digest of every file under `dir`, by relative path. */
export function digestsUnder(dir: string) {
  return Object.fromEntries(filesUnder(dir).map((path) => [relative(dir, path), sha256(readFileSync(path))]));
}

/** A config that holds one plugin, named `mine`, with this body for its `apply`. */
export const configWith = (body: string, imports = "") => ({
  "dart-build.config.ts": `import { defineConfig, definePlugin, Stage, BuildError } from "dart-build";
${imports}
export default defineConfig({ plugins: [definePlugin({ name: "mine", apply({ hooks }) { ${body} } })] });
`,
});
