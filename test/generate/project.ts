import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { built, cliJson, dartProject } from "../support/cli.ts";
import { type Tree, tempDir } from "../support/files.ts";

/** Makes `lib/gen/<name>.g.dart` of each `words/<name>.txt`. It never deletes, and its output differs in each run. */
const GENERATOR = `import fs from "node:fs";
fs.appendFileSync(".runs", "x");
for (const path of fs.readdirSync("words", { recursive: true }).filter((path) => path.endsWith(".txt"))) {
  const word = fs.readFileSync("words/" + path, "utf8");
  if (word === "fail") throw new Error("no such word");
  const name = path.replace(/\\.txt$/, "").replaceAll("/", "_");
  fs.mkdirSync("lib/gen", { recursive: true });
  fs.writeFileSync("lib/gen/" + name + ".g.dart", "const " + name + " = '" + word + "'; // " + Math.random());
}
`;

export const OPTIONS = {
  command: ["node", "tool/words.mjs"],
  inputs: ["words/**/*.txt"],
  outputs: ["lib/**/*.g.dart"],
};

export const configOf = (...plugins: unknown[]) => ({
  "dart-build.config.json": JSON.stringify({ plugins }),
});

/** Drives the builds of a project whose generator adds a character to the file `.runs` in each run. */
export function generating(root: string) {
  const env = { DART_BUILD_CACHE_DIR: tempDir() };
  const read = (path: string) => readFileSync(join(root, path), "utf8");
  return {
    root,
    env,
    read,
    runs: (folder = ".") => statSync(join(root, folder, ".runs"), { throwIfNoEntry: false })?.size ?? 0,
    list: (folder = "lib/gen") => readdirSync(join(root, folder)).sort(),
    build: (...flags: string[]) => built(root, ["debug", "--offline", ...flags], { env }),
    attempt: (...flags: string[]) => cliJson(root, ["debug", "--offline", ...flags], { env }),
  };
}

export function wordsProject(files: Tree = {}, options = {}) {
  return generating(
    dartProject({
      "bin/app.dart": "void main() {}",
      "tool/words.mjs": GENERATOR,
      "words/a.txt": "one",
      ...configOf(["generate", { ...OPTIONS, ...options }]),
      ...files,
    }),
  );
}
