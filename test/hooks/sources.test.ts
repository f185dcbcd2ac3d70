import { rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { digestPath } from "../../src/cache/file-digests.ts";
import { PortablePaths, rootsIn } from "../../src/cache/steps/portable.ts";
import { readTree } from "../../src/dart/project/tree.ts";
import { isLocal } from "../../src/plugins/native-assets/dependencies.ts";
import { nearbyInputs } from "../../src/plugins/native-assets/hooks/nearby.ts";
import { packageFiles } from "../../src/plugins/native-assets/hooks/sources.ts";
import { HookWrites } from "../../src/plugins/native-assets/hooks/writes.ts";
import { hashFile } from "../../src/system/digest.ts";
import { letClockTick } from "../../src/system/files/generated-files.ts";
import { tempDir, writeTree } from "../support/files.ts";

const empty = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, ""]));

test("a package is searched everywhere but in the folders that tools write", () => {
  const own = ["a.c", "example/pubspec.yaml", "linux/b.h", "src/build/c.c", "src/target/d.c", "test/e.h"];
  const generated = [".git/a.c", "example/build/a.c", "cmake-out/CMakeCache.txt", "dist/a.S"];
  const root = tempDir(empty([...own, ...generated]));
  symlinkSync(tempDir({ "f.h": "" }), join(root, "vendor"), "junction");
  symlinkSync(root, join(root, "src/loop"), "junction");
  const { files } = readTree(root, { avoid: [join(root, "dist")] });
  expect(files).toEqual([...own, "vendor/f.h"].map((path) => join(root, path)));
});

/** The hook of the package `nat`, in an app that lies beside it and also uses `other`. */
function checkout(files: string[], needs: string[] = []) {
  const dir = tempDir(empty(["nat/pubspec.yaml", "app/pubspec.yaml", ...files]));
  const all = ["app", "nat", "other"].map((name) => ({ name, root: join(dir, name) }));
  const tracked: string[] = [];
  const build = {
    options: { cacheDir: join(dir, "nat/cache") },
    project: { root: join(dir, "app"), workspaceRoot: join(dir, "app") },
    packages: { all },
    track: (path) => tracked.push(relative(dir, path)),
    file: hashFile,
    digestOf: digestPath,
    wrote() {},
    report() {},
  };
  const graph = { closureOf: (name) => new Set([name, ...needs]) };
  const context = {
    build,
    graph,
    root: join(dir, "app/.dart_tool/hooks/linux"),
    folderOf: () => join(dir, "app/.dart_tool/hooks/linux/nat"),
  } as never;
  const hook = { package: all[1], kind: "build" } as never;
  const nearby = (named: string[] = []) => {
    const paths = named.map((path) => join(dir, path));
    const found = nearbyInputs(hook, paths, Number.POSITIVE_INFINITY, context);
    return [...new Set(found.map((path) => relative(dir, path)))].sort();
  };
  return { dir, hook, context, tracked, nearby, appHook: { package: all[0] } as never };
}

test("every file of a hook's package is in its key, but for its Dart libraries and what tools write", () => {
  const counted = ["Makefile", "pubspec.yaml", "tables/a.txt", "tool/gen.dart", "tool/table.py"];
  const others = ["lib/nat.dart", "test/a_test.dart", "build/a.txt", ".dart_tool/a", "cache/a"];
  const { hook, context, tracked } = checkout([...counted, ...others].map((path) => `nat/${path}`));
  expect(Object.keys(packageFiles(hook, context))).toEqual(counted);
  expect(tracked).toContain("nat/tables/a.txt");
});

test("a file that the app may write is in the key of its own hook, and is not watched", () => {
  const { appHook, context, tracked } = checkout(["app/server.log"]);
  expect(packageFiles(appHook, context)).toHaveProperty(["server.log"]);
  expect(tracked).toEqual(["app"]);
});

/** Runs during which these files of the package change. Each gives whether it may be stored. */
function runsIn({ dir, hook, context }) {
  const root = join(dir, "nat");
  return async (files = {}, removed: string[] = []) => {
    await letClockTick();
    let isStored = true;
    const writes = new HookWrites(
      readTree(root).files,
      hook,
      { doNotStore: () => (isStored = false) } as never,
      context,
    );
    writeTree(dir, { start: "now" });
    const startedAt = statSync(join(dir, "start")).ctimeMs;
    writeTree(root, files);
    for (const name of removed) rmSync(join(root, name));
    for (const path of readTree(root).files) writes.judge(path, startedAt, path.endsWith(".h"));
    writes.finish([], startedAt);
    return isStored;
  };
}

test("a file that changes in each of its first three runs is the hook's, and counts only while someone else has changed it", async () => {
  const app = checkout([]);
  const run = runsIn(app);
  const keyed = () => Object.keys(packageFiles(app.hook, app.context));
  expect([await run({ log: "1" }), await run({ log: "22" }), keyed()]).toEqual([
    false,
    false,
    ["log", "pubspec.yaml"],
  ]);
  expect([await run({ log: "333" }), keyed()]).toEqual([true, ["pubspec.yaml"]]);
  writeTree(app.dir, { "nat/log": "edited" });
  expect([keyed(), await run({ log: "4" })]).toEqual([["log", "pubspec.yaml"], true]);
});

test("a file that has come through a run unchanged is never the hook's, however often it is saved during one", async () => {
  const run = runsIn(checkout(["nat/data"]));
  const stored = [await run()];
  for (const data of ["1", "2", "3", "4"]) stored.push(await run({ data }));
  expect([...stored, await run()]).toEqual([true, false, false, false, false, true]);
});

test("a run during which a file is removed is not stored", async () => {
  const run = runsIn(checkout(["nat/a.h"]));
  expect([await run({}, ["a.h"]), await run()]).toEqual([false, true]);
});

test("a header may be written again with the same text, and a hook may add a log in each run", async () => {
  const [header, logs] = [runsIn(checkout([])), runsIn(checkout([]))];
  const stored = [];
  for (const text of ["1", "1", "2", "3", "4"]) stored.push(await header({ "a.h": text }));
  expect(stored).toEqual([false, true, false, false, false]);
  expect([await logs({ a: "" }), await logs({ b: "" }), await logs({ c: "" })]).toEqual([false, false, true]);
});

test("native code counts in all of the checkout, but for tools' folders and packages that the hook's does not use", () => {
  const counted = ["include/a.h", "nat/.deps/b.h", "nat/build/c.h", "out/libcore.a"];
  const others = [".git/a.h", "node_modules/a.h", "other/a.c", "include/README", "out/CMakeCache.txt"];
  expect(checkout([...counted, ...others]).nearby()).toEqual([...counted, ...counted.map(dirname)].sort());
  expect(checkout(["other/a.h"], ["other"]).nearby()).toEqual(["other", "other/a.h"]);
});

test("without Git, a declared source brings its branch, and a declared folder all its files", () => {
  const counted = ["native/core/a.c", "native/util/b.c", "tables/sub/a.txt"];
  const { nearby } = checkout([...counted, "elsewhere/c.c", "native/new/README"]);
  expect(nearby(["native/core/a.c", "tables"])).toEqual(
    [...counted, ...counted.map(dirname), "native", "native/new", "tables"].sort(),
  );
});

test("a library in the checkout must ship, wherever the checkout is", () => {
  const build = { project: { root: "/opt/app", workspaceRoot: "/opt/app" }, packages: { all: [] } } as never;
  const paths = ["/usr/src/repo/libdep.so", "/opt/app/libdep.so", "/opt/cuda/libdep.so", "/usr/lib/libz.so"];
  expect(paths.map((path) => isLocal(path, build))).toEqual([true, true, false, false]);
});

test("paths in what hooks pass on move with the checkout, and other text stays as it is", () => {
  const at = (root: string) => new PortablePaths(Object.entries({ project: root, hooks: `${root}/hooks` }));
  const data = (root: string) => ({
    flags: `-I${root}/hooks/out -L${root} -Wl,-rpath,${root}:${root}/lib`,
    others: ["/one2/a", "/x/one/a", "/one 2/a", "<<project>>/a", `a << b <<>> <${root}/a.h>`],
  });
  const encoded = at("/one").encodeAll(data("/one"));
  expect(at("/two").decodeAll(encoded)).toEqual(data("/two"));
  expect([rootsIn(encoded.flags)[0], rootsIn(encoded.others[3])]).toEqual(["hooks", []]);
});
