import { appendFileSync, chmodSync, cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { scriptsByTarget } from "../../src/flutter/xcode/project.ts";
import { cli, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { fetched, flutterApp, on } from "../targets/support.ts";
import { NATIVE, PLUGIN, runKernel, STARTER, TRANSFORMED, UNKEYED, UNTRANSFORMED } from "./app.ts";

const flutter = flutterSdk();
const env = { ...testEnv, ...on(flutter).env };

test("a plain flutter test and a transformed one never run each other's code", async () => {
  const suite = { "test/a_test.dart": "export 'package:app/main.dart';" };
  const app = fetched(flutterApp({ ...TRANSFORMED, ...suite }), flutter);
  const firstLine = ({ stdout }) => stdout.split("\n")[0];
  const plain = (...flags: string[]) =>
    execa(join(flutter.root, "bin/flutter"), ["test", ...flags, "test/a_test.dart"], { cwd: app, env }).then(
      firstLine,
    );
  const ours = () => cli(app, ["flutter", "test", "test/a_test.dart"], { env }).then(firstLine);
  expect([await ours(), await plain(), await ours()]).toEqual(["transformed", "plain", "transformed"]);
  // With the starter alone, both have one file for the compiler's state.
  expect([await plain(`--frontend-server-starter-path=${STARTER}`), await plain()]).toEqual([
    "transformed",
    "plain",
  ]);
});

/** A wired app with no config yet, and a copy of dart-build in its `node_modules`. */
async function wiredApp() {
  const app = fetched(flutterApp({ ...NATIVE, ...UNTRANSFORMED }), flutter);
  await cli(app, ["init", "--wire"], { env });
  rmSync(join(app, "dart-build.config.ts"));
  const installed = join(app, "node_modules/dart-build");
  for (const name of ["dist", "resources", "package.json"])
    cpSync(join(root, name), join(installed, name), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(installed, "node_modules"));
  chmodSync(join(installed, "dist/cli.js"), 0o755);
  mkdirSync(join(app, "node_modules/.bin"));
  symlinkSync("../dart-build/dist/cli.js", join(app, "node_modules/.bin/dart-build"));
  return { app, installed };
}

test("a wired Xcode phase follows a config that comes and goes, a flavor, and an upgrade", async () => {
  const { app, installed } = await wiredApp();
  const products = tempDir();
  const phase = (platform: string, more = {}) => {
    const cwd = join(app, platform);
    const file = join(cwd, "Runner.xcodeproj/project.pbxproj");
    const [[script]] = scriptsByTarget(readFileSync(file, "utf8"), file);
    const settings = {
      ARCHS: "arm64",
      CONFIGURATION: "Debug",
      BUILT_PRODUCTS_DIR: products,
      SRCROOT: cwd,
      SOURCE_ROOT: cwd,
    };
    const PLATFORM_NAME = platform === "ios" ? "iphonesimulator" : "macosx";
    return execa("/bin/sh", ["-c", script], { cwd, env: { ...env, ...settings, PLATFORM_NAME, ...more } });
  };
  const compiles = async () => (await phase("ios")).stdout === "Compiled the kernel.";
  const printed = async (platform = "ios", more = {}) => {
    await phase(platform, more);
    return runKernel(join(products, "App.framework"));
  };
  expect(await printed()).toBe("plain");
  writeTree(app, TRANSFORMED);
  expect([await printed(), await printed("macos"), await compiles()]).toEqual([
    "transformed",
    "transformed",
    false,
  ]);
  expect((await phase("ios")).stderr).toMatch(/^warning: .*hot reload.*\[transforms-at-risk\]/);
  expect((await phase("ios", { FRONTEND_SERVER_STARTER_PATH: STARTER })).stderr).toBe("");

  appendFileSync(join(installed, "dist/launcher.cjs"), "// Another release.\n");
  expect([await compiles(), await compiles()]).toEqual([true, false]);

  writeTree(app, { "dart-build.config.ts": UNKEYED });
  expect([await compiles(), await compiles()]).toEqual([true, true]);

  writeTree(app, {
    "dart-build.config.ts": `export default ({ flavor }) => ({ plugins: flavor === "paid" ? [${PLUGIN}] : [] });`,
  });
  expect(await printed("ios", { DART_DEFINES: btoa("FLUTTER_APP_FLAVOR=paid") })).toBe("transformed");

  rmSync(join(app, "dart-build.config.ts"));
  expect(await printed()).toBe("plain");
});

test.runIf(has("cmake", "make"))(
  "a wired CMake project follows a later config, until it is undone",
  async () => {
    const { app } = await wiredApp();
    const printed = async () => {
      for (const args of [
        ["-S", "linux", "-B", "build/linux"],
        ["--build", "build/linux"],
      ])
        await execa("cmake", args, { cwd: app, env });
      return runKernel(join(app, "build"));
    };
    expect(await printed()).toBe("plain");
    writeTree(app, TRANSFORMED);
    expect(await printed()).toBe("transformed");
    await cli(app, ["init", "--undo"], { env });
    expect(await printed()).toBe("plain");
  },
);
