import { expect, test } from "vitest";
import { unmetConstraints } from "../../src/dart/project/sdk-constraint.ts";
import { cliJson, dartProject } from "../support/cli.ts";
import { host } from "../support/systems.ts";

test.each([
  [{ sdk: "^3.6.0" }, 0],
  [{ sdk: "any" }, 0],
  [{ sdk: ">=3.0.0<3.13.0" }, 0],
  [{ sdk: ">=2.17.0 <3.0.0" }, 0],
  [{ sdk: ">=2.7.0 <3.0.0" }, 1],
  [{ sdk: "^3.13.0-0" }, 1],
  [{ flutter: "3.24.0" }, 0],
  [{ sdk: "3.12.0", flutter: ">=3.50.0" }, 2],
])("with Dart 3.12.1 and Flutter 3.44, pub refuses %j for %i reasons", (environment, count) => {
  const pubspec = { file: "pubspec.yaml", document: { environment } } as never;
  expect(unmetConstraints(pubspec, { dart: "3.12.1", flutter: "3.44.0" })).toHaveLength(count);
});

test.each([
  { "pubspec.yaml": "name: app\nenvironment: {sdk: ^3.99.0}" },
  {
    "pubspec.yaml": "name: app\nenvironment: {sdk: ^3.6.0}\ndependencies: {dep: {path: dep}}",
    "dep/pubspec.yaml": "name: dep\nenvironment: {sdk: ^3.99.0}",
  },
])("doctor names a pubspec that rules out the SDK (%#)", async (files) => {
  const app = dartProject(files);
  const { ok, error, targets } = await cliJson(app, ["doctor"]);
  expect([ok, error.message, targets]).toEqual([
    false,
    expect.stringMatching(/pubspec.yaml needs Dart \^3.99.0/),
    [],
  ]);
});

test("doctor shows a server only the targets of plain Dart", async () => {
  const { targets } = await cliJson(dartProject({}), ["doctor"]);
  const names = targets.map(({ name }) => name);
  expect([names[0], names.filter((name) => !name.startsWith("linux-") && name !== host)]).toEqual([
    host,
    ["web-js", "web-wasm"],
  ]);
});
