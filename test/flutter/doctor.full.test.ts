import { expect, test } from "vitest";
import { cli, cliJson } from "../support/cli.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { flutterApp, on } from "../targets/support.ts";
import { config, NATIVE } from "./app.ts";

test.runIf(has("clang", "ld.lld"))("with a linker, compression is in force in a wired app", async () => {
  const [app, options] = [flutterApp({ ...NATIVE, ...config("compress: true") }), on(flutterSdk())];
  await cli(app, ["init", "--wire"], options);
  const { platforms } = await cliJson(app, ["doctor"], options);
  expect(Object.fromEntries(platforms.map(({ name, compression }) => [name, compression.state]))).toEqual({
    android: "on",
    ios: "on",
    macos: "on",
    linux: "missing",
    windows: "missing",
    web: "off",
  });
});
