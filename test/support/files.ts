import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";

const made: string[] = [];
afterAll(() => {
  for (const dir of made.splice(0)) rmSync(dir, { recursive: true, force: true });
});

export type Tree = Record<string, string | Uint8Array>;

export function writeTree(root: string, files: Tree) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}

/** A folder holding `files`, removed when the test file ends. */
export function tempDir(files: Tree = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "dart-build-test-")));
  made.push(dir);
  return writeTree(dir, files);
}
