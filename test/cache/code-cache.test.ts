import { copyFileSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { CodeCache } from "../../src/cache/code-cache.ts";
import { type Tree, tempDir } from "../support/files.ts";

afterEach(() => vi.unstubAllEnvs());

function modulesFolder(files: Tree = {}) {
  const home = tempDir(files);
  vi.stubEnv("XDG_CACHE_HOME", home);
  return join(home, "dart-build/modules");
}

test("damaged, cut or misplaced code reads as missing", () => {
  const [dir, cache] = [modulesFolder(), new CodeCache("modules")];
  cache.write("a", Buffer.from("code"));
  expect(String(cache.read("a"))).toBe("code");
  copyFileSync(join(dir, "a"), join(dir, "misplaced"));
  writeFileSync(join(dir, "a"), "m", { flag: "r+" });
  writeFileSync(join(dir, "cut"), "c");
  expect(["a", "misplaced", "cut"].map((name) => cache.read(name))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("the folder stays within its limit, and keeps what is in use", () => {
  const [dir, cache] = [modulesFolder(), new CodeCache("modules")];
  cache.write("used", Buffer.from("code"));
  for (let index = 0; index < 12; index++) {
    cache.write(`filler${index}`, Buffer.alloc(5e6));
    utimesSync(join(dir, `filler${index}`), index + 1, index + 1);
    expect(readdirSync(dir).reduce((sum, name) => sum + statSync(join(dir, name)).size, 0)).toBeLessThan(
      32 * 2 ** 20,
    );
  }
  expect(["used", "filler0", "filler11"].map((name) => cache.read(name) !== undefined)).toEqual([
    true,
    false,
    true,
  ]);
});

test.each(["dart-build", "dart-build/modules", "dart-build/modules/a/x"])(
  "a file at %s is no error",
  (path) => {
    modulesFolder({ [path]: "" });
    const cache = new CodeCache("modules");
    cache.write("a", Buffer.from("code"));
    expect(cache.read("a")).toBeUndefined();
  },
);
