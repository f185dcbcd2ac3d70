import { join } from "node:path";
import { expect, test } from "vitest";
import { releaseOf } from "../../src/dart/pub/graph.ts";
import { readOutput } from "../../src/plugins/native-assets/hooks/output.ts";
import { tempDir, writeTree } from "../support/files.ts";

const dir = tempDir({ "libodd.a": "" });
const library = join(dir, "libodd.a");
const hookOf = (kind) => ({ kind, package: { name: "odd" }, script: "" }) as never;
const asset = (type: string, file?: string, id = "package:odd/a") => ({
  type: "code_assets/code",
  encoding: { id, link_mode: { type }, file },
});
function read(fields, kind = "build") {
  writeTree(dir, { "output.json": JSON.stringify({ timestamp: "2026-01-01 00:00:00.000", ...fields }) });
  return readOutput(join(dir, "output.json"), hookOf(kind), false);
}

test.each([
  [{ timestamp: undefined }, '"timestamp"'],
  [{ assets: {} }, '"assets"'],
  [{ assets: [{ type: "data_assets/data" }] }, "data_assets/data"],
  [{ assets: [asset("lazy")] }, "assets.0.encoding.link_mode"],
  [{ assets: [asset("dynamic_loading_system")] }, "link_mode.uri"],
  [{ assets: [asset("dynamic_loading_bundle")] }, "has no file"],
  [{ assets: [asset("dynamic_loading_bundle", "libodd.so")] }, "absolute"],
  [{ assets: [asset("dynamic_loading_bundle", dir)] }, `${dir} is not a file`],
  [{ assets_for_build: [asset("static", "/no/such.a")] }, "/no/such.a"],
  [{ assets: [asset("static", library)] }, "static library"],
  [{ assets: [asset("dynamic_loading_process", undefined, "package:oddly/a")] }, "start with package:odd/"],
  [{ assets_for_linking: { odd: [asset("static", library)] } }, "linking is not enabled"],
])("%j is refused", (fields, words) => {
  expect(() => read(fields)).toThrow(words);
});

test("null and unknown fields are passed over, and a link hook may use any id", () => {
  const assets = [{ type: "hooks/metadata" }, asset("dynamic_loading_process", undefined, "package:other/a")];
  expect(read({ assets, dependencies: null, assets_for_linking: { odd: [] }, newer: 1 }, "link")).toEqual({
    assets: [{ id: "package:other/a", link: "process" }],
    forBuild: [],
    forLinking: {},
    dependencies: [],
  });
});

test.each([
  ["/cache/hosted/pub.dev/sqlite3-3.1.0+1", "hosted/pub.dev/sqlite3-3.1.0+1"],
  ["C:\\Cache\\hosted\\pub.dev\\zstd-1.0.0", "hosted/pub.dev/zstd-1.0.0"],
  [`/cache/git/native-${"a".repeat(40)}/pkgs/ffi`, `git/native-${"a".repeat(40)}/pkgs/ffi`],
  ["/home/git/app-1.0.0", undefined],
  ["/srv/hosted/apps/shop", undefined],
])("the package at %s is the release %s", (root, release) => {
  expect(releaseOf({ root } as never)).toBe(release);
});
