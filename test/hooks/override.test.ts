import { join } from "node:path";
import { expect, test } from "vitest";
import { cliJson } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { printed, printing } from "../support/programs.ts";
import { appWithHook } from "./hook-app.ts";

test("without an override the hook runs, and one that writes nothing is refused by name", async () => {
  const { error, exitCode } = await cliJson(appWithHook(), ["debug", "--offline"]);
  expect([exitCode, error.code]).toEqual([1, "build-hook-output-invalid"]);
  expect(error.message).toContain("of adder");
  expect(error.hint).toContain('"nativeAssets"');
});

test("a library that is not there is refused", async () => {
  const app = appWithHook();
  writeTree(app, { "dart-build.config.yaml": "nativeAssets: { 'package:adder/adder.dart': gone.so }" });
  const { error } = await cliJson(app, ["release", "--offline"]);
  expect(error.code).toBe("native-assets-invalid");
  expect(error.message).toContain(join(app, "gone.so"));
});

test("null skips a package's hook", async () => {
  const app = appWithHook();
  writeTree(app, {
    "dart-build.config.yaml": "nativeAssets: { adder: null }",
    "bin/app.dart": printing("1"),
  });
  expect(await printed(app, ["debug", "--offline"])).toBe("1");
});

test("the hook of a dev dependency runs only if the program imports it", async () => {
  const app = appWithHook("dev_dependencies");
  expect((await cliJson(app, ["debug", "--offline"])).error.message).toContain("hook of adder");
  writeTree(app, { "bin/app.dart": printing("1") });
  expect(await printed(app, ["debug", "--offline"])).toBe("1");
});
