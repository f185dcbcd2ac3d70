import { chmodSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { findFlutterSdk } from "../../src/dart/sdk/flutter-sdk.ts";
import { tempDir, writeTree } from "../support/files.ts";

function install(root: string, version: string) {
  writeTree(root, {
    "bin/flutter": "",
    "bin/cache/dart-sdk/bin/dart": "",
    "packages/flutter/pubspec.yaml": "name: flutter",
    "bin/cache/flutter.version.json": JSON.stringify({
      frameworkVersion: version,
      channel: "stable",
      repositoryUrl: "https://example.com/flutter.git",
      frameworkRevision: "f".repeat(40),
      engineRevision: "e".repeat(40),
      dartSdkVersion: "3.12.1",
    }),
  });
  chmodSync(join(root, "bin/flutter"), 0o755);
  return root;
}

function link(target: string, path: string) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/** A home folder with Flutter 3.0.0 on PATH through a link, and a project inside a repository. */
function machine() {
  const home = tempDir({ "repo/app/pubspec.yaml": "" });
  const global = install(join(home, "flutter"), "3.0.0");
  link(join(global, "bin/flutter"), join(home, "bin/flutter"));
  const projectRoot = join(home, "repo/app");
  const find = (env = {}, explicit?: string) =>
    findFlutterSdk({ explicit, projectRoot, env: { HOME: home, PATH: join(home, "bin"), ...env } });
  return { home, global, projectRoot, find };
}

const missing = (code: string, details = {}) =>
  expect.objectContaining({ exitCode: 3, diagnostic: expect.objectContaining({ code, ...details }) });

describe("finding a Flutter SDK", () => {
  test("follows a link on PATH and knows the cache", () => {
    const { global, find } = machine();
    const engine = join(global, "bin/cache/artifacts/engine");
    expect(find()).toMatchObject({
      root: global,
      version: "3.0.0",
      foundThrough: "PATH",
      dartSdkRoot: join(global, "bin/cache/dart-sdk"),
      release: { channel: "stable", dartSdkVersion: "3.12.1" },
      platformKernel: {
        profile: join(engine, "common/flutter_patched_sdk/platform_strong.dill"),
        release: join(engine, "common/flutter_patched_sdk_product/platform_strong.dill"),
      },
    });
  });

  test("a named SDK beats a pin, and a wrong name is not replaced by another SDK", () => {
    const { home, global, projectRoot, find } = machine();
    writeTree(projectRoot, { ".fvmrc": '{"flutter": "3.1.0"}' });
    install(join(home, "fvm/versions/3.1.0"), "3.1.0");
    expect(find({}, "../../flutter").root).toBe(global);
    expect(() => find({}, join(home, "nowhere"))).toThrow(missing("flutter-sdk-not-found"));
    expect(() => find({}, join(global, "bin"))).toThrow(
      missing("flutter-sdk-not-found", { hint: `Did you mean ${global}?` }),
    );
  });

  test("uses FVM's link, unless .fvmrc has moved on", () => {
    const { home, projectRoot, find } = machine();
    link(install(join(home, "elsewhere/3.1.0"), "3.1.0"), join(projectRoot, ".fvm/flutter_sdk"));
    expect(find().version).toBe("3.1.0");
    writeTree(projectRoot, { ".fvmrc": '\uFEFF{\r\n  "flutter": "3.1.0"\r\n}\r\n' });
    expect(find().version).toBe("3.1.0");

    writeTree(projectRoot, { ".fvmrc": '{"flutter": "3.2.0"}' });
    expect(find).toThrow(missing("flutter-pin-not-installed"));
    install(join(home, "fvm/versions/3.2.0"), "3.2.0");
    expect(find()).toMatchObject({ version: "3.2.0", foundThrough: ".fvmrc" });
  });

  test.each([
    [".fvmrc", { flutter: "beta" }, { FVM_CACHE_PATH: "cache" }, "cache/versions/beta"],
    [".fvmrc", { flutter: "beta", cachePath: "../own" }, {}, "own/versions/beta"],
    [".fvm/fvm_config.json", { flutterSdkVersion: "beta" }, {}, "fvm/versions/beta"],
    [".puro.json", { env: "work" }, {}, ".puro/envs/work/flutter"],
  ])("reads %s %j above the project", (file, settings, variables, place) => {
    const { home, find } = machine();
    writeTree(join(home, "repo"), { [file]: JSON.stringify(settings) });
    const env = Object.fromEntries(Object.entries(variables).map(([name, to]) => [name, join(home, to)]));
    install(join(home, place), "3.9.0");
    expect(find(env).version).toBe("3.9.0");
  });

  test("refuses a pin that it cannot read", () => {
    const { projectRoot, find } = machine();
    writeTree(projectRoot, { ".fvmrc": "3.1.0\n" });
    expect(find).toThrow(missing("flutter-pin-unreadable"));
  });

  test("behind a shim, uses the SDK that pub last ran", () => {
    const { home, global, projectRoot, find } = machine();
    writeTree(home, { "shims/flutter": "" });
    chmodSync(join(home, "shims/flutter"), 0o755);
    const env = { PATH: join(home, "shims") };
    expect(() => find(env)).toThrow(/shims.flutter on PATH is not inside one/);
    writeTree(projectRoot, {
      ".dart_tool/package_config.json": JSON.stringify({ flutterRoot: pathToFileURL(global) }),
    });
    expect(find(env).root).toBe(global);
  });

  test("says when there is none", () => {
    const { home, find } = machine();
    expect(() => find({ PATH: join(home, "repo") })).toThrow(missing("flutter-sdk-not-found"));
  });

  test.each(["dart-sdk", "flutter.version.json"])("a fresh clone without %s is not ready", (name) => {
    const { global, find } = machine();
    rmSync(join(global, "bin/cache", name), { recursive: true });
    expect(find).toThrow(missing("flutter-sdk-not-ready", { hint: expect.stringContaining("precache") }));
  });
});

test.each([
  ["3.44.0", true],
  ["3.44.0@stable", true],
  ["stable", true],
  ["fffffff", true],
  ["3.44.1", false],
  ["3.44.0@beta", false],
  ["beta", false],
])("without FVM, Flutter 3.44.0 on PATH meets the pin %s: %s", (pin, meets) => {
  const root = install(tempDir(), "3.44.0");
  const projectRoot = tempDir({ ".fvmrc": JSON.stringify({ flutter: pin }) });
  const find = () => findFlutterSdk({ projectRoot, env: { HOME: tempDir(), PATH: join(root, "bin") } }).root;
  if (meets) expect(find()).toBe(root);
  else expect(find).toThrow("not installed");
});
