import { delimiter, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { emitDeclarations } from "../../scripts/emit-types.ts";
import { NATIVE } from "../flutter/app.ts";
import { cli } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk, installGenSnapshots } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { printed } from "../support/programs.ts";
import { olderSdk } from "../support/sdks.ts";
import { flutterApp, plainPackage } from "../targets/support.ts";
import { follow, page } from "./follow.ts";

const [plainDart, existingApp] = page("docs/getting-started.md").split("## In an existing Flutter app");

test("the guide to transforms works from an empty folder, with the oldest Dart", async () => {
  expect(await follow(page("docs/transforms.md"), tempDir(), { DART_SDK: olderSdk.root })).toBe(3);
});

test("getting started works from an empty folder", async () => {
  const overrides = { dependency_overrides: { test: { path: join(root, "test/testing/package") } } };
  const dir = tempDir({ "pubspec_overrides.yaml": JSON.stringify(overrides) });
  expect(await follow(plainDart, dir)).toBe(3);
});

test("getting started works in an existing Flutter app", async () => {
  const flutter = flutterSdk();
  const app = flutterApp({
    ...Object.fromEntries(Object.entries(NATIVE).filter(([path]) => /^(android|ios)\//.test(path))),
    "lib/loud.dart": "void loud() => print('loud');",
    // The suite passes only with the page's transform.
    "test/loud_test.dart": `import 'dart:async';
import 'package:app/loud.dart';
void main() => runZoned(loud, zoneSpecification: ZoneSpecification(print: (self, parent, zone, line) => throw line));`,
  });
  const PATH = join(flutter.root, "bin") + delimiter + process.env.PATH;
  expect(await follow(existingApp, app, { FLUTTER_ROOT: flutter.root, PATH })).toBe(3);
});

test.runIf(has("npm", "clang", "ld.lld"))(
  "the guide to iOS works, with a stand-in for the Mac's compiler",
  async () => {
    const [onLinux, onMac, onLinuxAgain] = page("docs/guides/ios.md").split(/^## (?:Make|Package) .*/m);
    const [linux, mac, app] = [flutterSdk(), flutterSdk(), flutterApp()];
    await installGenSnapshots(mac);
    expect(await follow(onLinux, app, { FLUTTER_ROOT: linux.root })).toBe(2);
    expect(await follow(onMac, app, { FLUTTER_ROOT: mac.root, PATH: mac.pathWithXcode })).toBe(1);
    expect(await follow(onLinuxAgain, app, { FLUTTER_ROOT: linux.root, LC_ALL: "C" })).toBe(2);
  },
);

test("the README's transform works", async () => {
  const app = plainPackage();
  await follow(page("README.md"), app);
  expect(await printed(app, ["debug"])).toBe("");
});

test("the guide to a workspace works", async () => {
  expect(await follow(page("docs/guides/workspace.md"), tempDir())).toBe(1);
});

test.runIf(has("llvm-symbolizer"))("the guide to Docker works, but for Docker", async () => {
  expect(await follow(page("docs/guides/docker.md"), tempDir())).toBe(2);
});

test.runIf(has("actionlint"))("the guide to CI has a valid workflow and config", async () => {
  const dir = tempDir();
  await follow(page("docs/guides/ci.md"), dir);
  expect(await execa("actionlint", [".github/workflows/ci.yml"], { cwd: dir })).toMatchObject({ stdout: "" });
  expect(
    (await cli(dir, ["cache", "stats"], { env: { DART_BUILD_REMOTE_CACHE_UPLOAD: "false" } })).exitCode,
  ).toBe(0);
});

test("the guide to a plugin works, and an editor finds the types", async () => {
  const dir = tempDir();
  expect(await follow(page("docs/guides/plugin.md"), dir)).toBe(2);
  // The tests' set-up bundles the code, but not its types.
  emitDeclarations(join(root, "dist/types"));
  const check = async () =>
    (await execa("tsc", ["-p", dir], { cwd: root, preferLocal: true, reject: false })).stdout;
  expect(await check()).toBe("");
  writeTree(dir, {
    "tool/wrong.ts": 'import type { Build } from "dart-build";\nexport type A = Build["emitt"];',
  });
  expect(await check()).toContain("'emitt' does not exist");
});
