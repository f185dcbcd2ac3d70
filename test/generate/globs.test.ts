import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { Globs, literal } from "../../src/system/files/globs.ts";
import { tempDir } from "../support/files.ts";

const FILES = [
  ".env",
  "a.x",
  "build/b.x",
  "lib/.hidden/h.x",
  "lib/[id] (1).x",
  "lib/c.x",
  "lib/deep/d.x",
  "lib/deep/e.y",
  "test/t.x",
];
const top = tempDir(
  Object.fromEntries([...FILES.map((path) => `app/${path}`), "up.x"].map((path) => [path, ""])),
);
const root = join(top, "app");
symlinkSync("..", join(root, "lib/deep/circle"));
symlinkSync("nowhere", join(root, "lib/broken.x"));

function find(globs: string[]) {
  const tracked: string[] = [];
  const search = {
    track: (path: string) => tracked.push(relative(root, path)),
    avoid: [join(root, "build")],
  };
  return { found: new Globs(root, globs).find(search), tracked };
}

test.each([
  [["**/*.x"], ["a.x", "lib/[id] (1).x", "lib/c.x", "lib/deep/d.x", "test/t.x"]],
  [["./lib/deep/"], ["lib/deep/d.x", "lib/deep/e.y", "lib/deep/circle/[id] (1).x", "lib/deep/circle/c.x"]],
  [["lib", "!lib/deep", "!**/[[]*"], ["lib/c.x"]],
  [["{lib/deep,test}/*.x"], ["lib/deep/d.x", "test/t.x"]],
  [
    [".env", "*", "absent"],
    [".env", "a.x"],
  ],
  [["**/.hidden/*"], ["lib/.hidden/h.x"]],
  [
    ["build/*.x", "../*.x"],
    ["../up.x", "build/b.x"],
  ],
  [[literal(join(root, "lib/[id] (1).x"))], ["lib/[id] (1).x"]],
])("%j finds %j", (globs, expected) => {
  expect(find(globs).found).toEqual(expected.toSorted());
});

test("a search can leave out the globs that start above the root", () => {
  expect(new Globs(root, ["../*.x", "..", "test"]).find({ inRootOnly: true })).toEqual(["test/t.x"]);
});

test("each folder in which a match could appear is tracked, and no other", () => {
  expect(find(["{lib,web}/*.x", "new/**"]).tracked).toEqual(["", "lib", "new"]);
});

test.each([
  "../a.g.dart",
  "lib/../../a.g.dart",
  "/a.g.dart",
  "lib/../a.g.dart",
  ".git/a.g.dart",
  "lib/a.dart",
])("%s is not among the outputs", (path) => {
  expect(new Globs(root, ["**/*.g.dart"]).has(path)).toBe(false);
  expect(new Globs(root, ["lib/**/*.g.dart", "gen"]).has(path)).toBe(false);
});
