import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { PortablePaths, rootsIn } from "../../src/cache/steps/portable.ts";
import { readTree } from "../../src/dart/project/tree.ts";
import { isLocal } from "../../src/plugins/native-assets/dependencies.ts";
import { likelyInputs } from "../../src/plugins/native-assets/hooks/likely-inputs.ts";
import { usesMachine } from "../../src/plugins/native-assets/hooks/reach.ts";
import { tempDir } from "../support/files.ts";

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

test("a file counts if a source or the hook's script mentions it, wherever it is", () => {
  const mentioned = [
    "nat/build/config.h",
    "nat/exports.map",
    "nat/VERSION",
    "nat/inc/table",
    "common/y.h",
    "shared/sub/z.h",
    "include/w.h",
  ];
  const dir = tempDir({
    ...empty([...mentioned, "nat/pubspec.yaml", "nat/README.md", "nat/build/probe.c", "nat/lib/nat.dart"]),
    "nat/hook/build.dart":
      "cc(['-I../shared', '--version-script=exports.map'], 'package:nat/nat.dart', read('VERSION'));",
    "nat/src/a.c": '#include <config.h>\r\n #  include "table"\n#include "../../common/x.h"',
    "nat/Makefile": "CFLAGS = -I../include",
    "common/x.h": '#include "y.h"',
  });
  const scripts = [join(dir, "nat/hook/build.dart")];
  const found = likelyInputs({ root: join(dir, "nat"), scripts, declared: [] });
  expect(found.map((path) => relative(dir, path)).sort()).toEqual(
    [
      ...mentioned,
      "common/x.h",
      "nat/hook/build.dart",
      "nat/src/a.c",
      "nat/Makefile",
      "include",
      "shared",
      "shared/sub",
    ].sort(),
  );
});

test("a header that the package lacks counts wherever the checkout has it", () => {
  const others = ["common/version.h", "other/version.h", "core/include/core.h", "core/include/own.h"];
  const dir = tempDir({
    ...empty([...others, "nat/own.h"]),
    "nat/a.c": '#include "common/version.h"\n#include <core.h>\n#include "own.h"',
  });
  const otherFiles = () => others.map((path) => join(dir, path));
  const found = likelyInputs({ root: join(dir, "nat"), scripts: [], declared: [], otherFiles });
  expect(found.map((path) => relative(dir, path)).sort()).toEqual([
    "common/version.h",
    "core/include/core.h",
    "nat/a.c",
    "nat/own.h",
  ]);
});

test("a declared source brings its neighbours, a declared folder all its files, and both their listings", () => {
  const dir = tempDir(empty(["one/a.c", "one/a.h", "one/log", "one/sub/b.h", "two/sub/table.txt"]));
  const declared = ["one/a.c", "two"].map((path) => join(dir, path));
  const found = likelyInputs({ root: undefined, scripts: [], declared });
  expect(found.map((path) => relative(dir, path)).sort()).toEqual([
    "one",
    "one/a.c",
    "one/a.h",
    "two",
    "two/sub",
    "two/sub/table.txt",
  ]);
});

test("a source beside the package brings its whole branch of the checkout, and the package its built libraries", () => {
  const counted = ["app/vendor/libfoo.a", "app/prebuilt/libv.so.1", "native/core/a.c", "native/util/b.c"];
  const checkout = tempDir(empty([...counted, "other/c.c"]));
  const declared = [join(checkout, "native/core/a.c")];
  const found = likelyInputs({ root: join(checkout, "app"), scripts: [], declared, checkout });
  expect(found.map((path) => relative(checkout, path)).sort()).toEqual(
    [...counted, "native", "native/core", "native/util"].sort(),
  );
});

test("a header counts in a folder beside the package that the script names, and beside a namesake", () => {
  const counted = ["include/api.h", "common/config.h", "nat/zip/config.h"];
  const dir = tempDir({
    ...empty([...counted, "src/other.h", "nat/src/README"]),
    "nat/hook/build.dart": "cc(['-I$parent/include', 'src/a.c']);",
    "nat/src/a.c": '#include "config.h"',
  });
  const found = likelyInputs({
    root: join(dir, "nat"),
    scripts: [join(dir, "nat/hook/build.dart")],
    declared: [],
    otherFiles: () => [join(dir, "common/config.h")],
  });
  expect(
    found
      .filter((path) => path.endsWith(".h"))
      .map((path) => relative(dir, path))
      .sort(),
  ).toEqual(counted.sort());
});

test("a declared file brings its folder's listing, but not the package's own", () => {
  const root = tempDir(empty(["patches/01.patch", "VERSION"]));
  const declared = [join(root, "patches/01.patch"), join(root, "VERSION")];
  expect(likelyInputs({ root, scripts: [], declared })).toEqual([...declared, join(root, "patches")]);
});

test("a skipped folder that the script names counts, even before it exists", () => {
  const root = tempDir({
    ...empty(["pubspec.yaml", "build/gen/a.c", "build/other/b.c", ".deps/x.h"]),
    "hook/build.dart": "cc(['build/gen/*.c', 'node_modules/parser/src', '-I.deps', name + '.c']);",
  });
  const found = likelyInputs({ root, scripts: [join(root, "hook/build.dart")], declared: [] });
  expect(found.sort()).toEqual(
    [".deps", ".deps/x.h", "build/gen", "build/gen/a.c", "hook/build.dart", "node_modules/parser/src"].map(
      (path) => join(root, path),
    ),
  );
});

test("a hook uses the machine if it names a folder that is there, or searches for one", () => {
  const sdk = tempDir().replaceAll("\\", "/");
  const uses = (name: string, text: string) => usesMachine([join(tempDir({ [name]: text }), name)]);
  expect(uses("build.dart", `cc(['-I${sdk}'])`)).toBe(true);
  expect(uses("build.dart", "cc([Platform.environment['SDK']])")).toBe(true);
  expect(uses("build.dart", "run('git', ['describe'])")).toBe(true);
  expect(uses("build.dart", "run('dart', ['tool/gen.dart'])")).toBe(true);
  expect(uses("CMakeLists.txt", "find_package(OpenSSL)")).toBe(true);
  expect(uses("build.dart", "// A comment.\ncc([root + '/no-such-folder', 'a / b'])")).toBe(false);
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
