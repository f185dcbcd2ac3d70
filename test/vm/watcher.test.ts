import { linkSync, mkdirSync, renameSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { letClockTick } from "../../src/system/files/generated-files.ts";
import { FileWatcher } from "../../src/system/watch/watcher.ts";
import { tempDir, writeTree } from "../support/files.ts";

function watching(paths: string[], readAt = Number.POSITIVE_INFINITY) {
  const changed = new Set<string>();
  const watcher = new FileWatcher(() => {
    for (const path of watcher.takeChanges()) changed.add(path);
  });
  watcher.watch(paths, readAt);
  onTestFinished(() => watcher.close());
  /** Lets the watcher fall quiet first, so that only an event can lead it to the change. */
  return async (change: () => unknown) => {
    await new Promise((resolve) => setTimeout(resolve, 100));
    change();
    await vi.waitUntil(() => changed.size > 0, { timeout: 20_000 });
    const paths = [...changed];
    changed.clear();
    return paths;
  };
}

test("follows a file through a backup-and-rewrite, and through its folder being replaced", async () => {
  const dir = tempDir({ "lib/src/a.dart": "1", "lib/src/b.dart": "1" });
  const file = join(dir, "lib/src/a.dart");
  const after = watching([file]);
  const changes = [
    () => [renameSync(file, `${file}~`), writeFileSync(file, "2")],
    () => rmSync(join(dir, "lib"), { recursive: true }),
    () => writeTree(dir, { "lib/src/a.dart": "3" }),
    () => [renameSync(join(dir, "lib/src"), join(dir, "lib/old")), writeTree(dir, { "lib/src/a.dart": "4" })],
    () => writeFileSync(file, "5"),
  ];
  for (const change of changes) expect(await after(change)).toEqual([file]);
});

test("sees the target of a link change, and a listed folder gain a file", async () => {
  const elsewhere = tempDir({ "real.dart": "1" });
  const dir = tempDir();
  const [link, assets] = [join(dir, "link.dart"), join(dir, "assets")];
  symlinkSync(join(elsewhere, "real.dart"), link);
  mkdirSync(assets);
  const after = watching([link, assets]);
  expect(await after(() => writeTree(elsewhere, { "real.dart": "22" }))).toEqual([link]);
  expect(await after(() => writeTree(assets, { "new.png": "" }))).toEqual([assets]);
});

test("reports a file that was written before it was listed, but after it began to be read", async () => {
  const readAt = Date.now() - 1000;
  const file = join(tempDir({ "a.dart": "1" }), "a.dart");
  expect(await watching([file], readAt)(() => undefined)).toEqual([file]);
});

test("reports a file whose link was retargeted before it was listed", async () => {
  const dir = tempDir({ "prod/env.dart": "1" });
  await letClockTick();
  const readAt = Date.now();
  await letClockTick();
  symlinkSync(join(dir, "prod"), join(dir, "current"), "junction");
  const [linked, plain] = [join(dir, "current/env.dart"), join(dir, "prod/env.dart")];
  expect(await watching([linked, plain], readAt)(() => undefined)).toEqual([linked]);
});

test("sees an edit that keeps the file's size and time, and one through another hard link", async () => {
  const [file, twin] = [join(tempDir({ "a.dart": "1" }), "a.dart"), join(tempDir(), "twin.dart")];
  const edit = (path: string, text: string) => [writeFileSync(path, text), utimesSync(path, 1e9, 1e9)];
  edit(file, "1");
  linkSync(file, twin);
  const after = watching([file]);
  expect(await after(() => edit(file, "2"))).toEqual([file]);
  expect(await after(() => edit(twin, "3"))).toEqual([file]);
});

test("follows a link that is new, or that leads to another folder", async () => {
  const [one, two] = [tempDir({ "a.dart": "1" }), tempDir({ "a.dart": "2" })];
  const lib = join(tempDir({ "lib/a.dart": "0" }), "lib");
  const after = watching([join(lib, "a.dart")]);
  for (const target of [one, two]) {
    const relink = () => [rmSync(lib, { recursive: true }), symlinkSync(target, lib, "junction")];
    expect(await after(relink)).toHaveLength(1);
    expect(await after(() => writeTree(target, { "a.dart": "edited" }))).toHaveLength(1);
  }
});
