import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, vi } from "vitest";

const made: string[] = [];
afterAll(async () => {
  // A server that was told to stop may go on writing for a moment.
  for (const dir of made.splice(0))
    await vi.waitFor(() => rmSync(dir, { recursive: true, force: true }), { timeout: 30_000 });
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
