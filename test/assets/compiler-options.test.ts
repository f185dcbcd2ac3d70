import { expect, test } from "vitest";
import { flutterTargets } from "../../src/targets/flutter.ts";
import { cliJson, pubspec } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";

test.each([
  ["3.12.1", "--track-widget-creation"],
  ["3.14.0 (build 3.14.0-95.0.dev)", "--track-creation-locations"],
])("Flutter's Dart %s tracks widgets with %s", (dartSdkVersion, flag) => {
  const sdks = { flutter: { release: { dartSdkVersion }, platformKernel: {} } };
  expect(flutterTargets("x64")[0].kernel(sdks as never, "profile").frontendArgs).toEqual([flag]);
});

test("a misspelt class name for tfa fails a release, which would obfuscate the class", async () => {
  const dir = tempDir({
    "pubspec.yaml": pubspec("app"),
    "bin/app.dart": "class Named {}\nvoid main() => print(Named());",
    "dart-build.config.yaml": "plugins: [[tfa, { keepClassNames: [Nmaed] }]]",
  });
  expect((await cliJson(dir, ["release", "--offline"])).error).toMatchObject({ code: "option-no-match" });
});
