import { existsSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cliJson, pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { sha256 } from "../support/programs.ts";
import { sdks } from "../support/sdks.ts";

/** A project with an edit of each kind that has fooled a cache. */
class Checkout {
  readonly root = tempDir({
    "words/pubspec.yaml": pubspec("words"),
    "words/lib/words.dart": "const word = 'plain';",
    "shadow/pubspec.yaml": pubspec("words"),
    "shadow/lib/words.dart": "const word = 'shadow';",
    "app/pubspec.yaml": pubspec("app", "dependencies:\n  words:\n    path: ../words\n"),
  });
  readonly app = join(this.root, "app");
  parts: string[] = [];
  sdk = 0;
  define = 0;

  constructor() {
    this.add(0);
  }

  add(n: number) {
    const name = `part${this.parts.length}_${n}`;
    this.parts.push(name);
    writeTree(this.app, { [`lib/${name}.dart`]: `const value = ${n};\nint twice() => value * 2;\n` });
    this.#writeMain();
  }

  delete(n: number) {
    if (this.parts.length > 1) rmSync(this.#path(this.parts.splice(n % this.parts.length, 1)[0]));
    this.#writeMain();
  }

  rename(n: number) {
    const at = n % this.parts.length;
    renameSync(this.#path(this.parts[at]), this.#path(`${this.parts[at]}x`));
    this.parts[at] += "x";
    this.#writeMain();
  }

  /** The same size, inode and modification time. */
  disguise(n: number) {
    const name = this.parts[n % this.parts.length];
    const { atime, mtime } = statSync(this.#path(name));
    const text = readFileSync(this.#path(name), "utf8").replace(
      /\d/,
      (digit) => `${(Number(digit) + 1) % 3}`,
    );
    writeTree(this.app, { [`lib/${name}.dart`]: text });
    utimesSync(this.#path(name), atime, mtime);
  }

  /** A new file that changes where an import leads. */
  shadow() {
    const overrides = join(this.app, "pubspec_overrides.yaml");
    if (existsSync(overrides)) rmSync(overrides);
    else
      writeTree(this.app, {
        "pubspec_overrides.yaml": "dependency_overrides:\n  words:\n    path: ../shadow\n",
      });
  }

  /** It changes no source file, only the package config. */
  languageVersion() {
    const text = readFileSync(join(this.app, "pubspec.yaml"), "utf8");
    writeTree(this.app, {
      "pubspec.yaml": text.replace(/3\.[68]\.0/, (old) => (old === "3.6.0" ? "3.8.0" : "3.6.0")),
    });
  }

  redefine() {
    this.define = 1 - this.define;
  }

  switchSdk() {
    this.sdk = 1 - this.sdk;
  }

  async build(...flags: string[]) {
    const args = [
      "release",
      "--offline",
      "--until=kernel",
      `-DN=${this.define}`,
      "--dart-sdk",
      sdks[this.sdk].root,
    ];
    const { ok, targets, stderr } = await cliJson(this.app, [...args, ...flags]);
    expect(ok, stderr).toBe(true);
    return sha256(readFileSync(targets[0].artifact));
  }

  #path(name: string) {
    return join(this.app, "lib", `${name}.dart`);
  }

  #writeMain() {
    const imports = this.parts.map((name) => `import 'package:app/${name}.dart' as ${name};\n`).join("");
    const values = this.parts.map((name) => `${name}.value, ${name}.twice()`);
    writeTree(this.app, {
      "bin/app.dart": `import 'package:words/words.dart';\n${imports}
void main() => print([word, const int.fromEnvironment('N'), ${values}]);\n`,
    });
  }
}

const KINDS = [
  "add",
  "delete",
  "rename",
  "disguise",
  "shadow",
  "languageVersion",
  "redefine",
  "switchSdk",
] as const;

// Each kind comes twice, so that toggles return to states that the cache has seen. SEED=n tries another history.
const seed = Number(process.env.SEED ?? 7);
const twice = [...KINDS, ...KINDS];
const history = fc.tuple(
  fc.shuffledSubarray(twice, { minLength: twice.length }),
  fc.array(fc.nat(2), { minLength: twice.length, maxLength: twice.length }),
);

test(`after any edits, a cached build equals one without the cache (seed ${seed})`, {
  timeout: 900_000,
}, async () => {
  const property = fc.asyncProperty(history, async ([kinds, numbers]) => {
    const checkout = new Checkout();
    const seen = new Set([await checkout.build()]);
    for (const [index, kind] of kinds.entries()) {
      checkout[kind](numbers[index]);
      const cached = await checkout.build();
      expect(cached, `after edit ${index}, ${kind}`).toBe(await checkout.build("--no-cache", "-o", "fresh"));
      seen.add(cached);
    }
    expect(seen.size).toBeGreaterThan(KINDS.length);
  });
  await fc.assert(property, { seed, numRuns: 1, endOnFailure: true });
});
