import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { flutterApp, MAIN, pubspecOf } from "../assets/app.ts";
import { cliJson } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";

test("the build name that Flutter 3.47 hands to Gradle or Xcode beats the pubspec's", async () => {
  const app = flutterApp({ app: { needs: ["flutter"], files: MAIN } });
  writeTree(app.root, { "pubspec.yaml": `${pubspecOf("app", { needs: ["flutter"] })}version: 1.0.0+4\n` });
  const record = "bin/cache/flutter.version.json";
  const text = readFileSync(join(app.flutter.root, record), "utf8");
  writeTree(app.flutter.root, { [record]: text.replaceAll("3.44.0", "3.47.0") });
  await app.build(["debug", "--until", "kernel"]);

  const env = { ...app.env, DART_DEFINES: btoa("FLUTTER_BUILD_NAME=2.5.0") };
  const task = ["gradle", "debug", "android-arm64", "--out", tempDir(), "--intermediates", tempDir()];
  const { commands } = await cliJson(app.root, task, { env });
  expect(commands.flatMap(({ argv }) => argv).filter((arg) => arg.startsWith("-DFLUTTER_BUILD_"))).toEqual([
    "-DFLUTTER_BUILD_NAME=2.5.0",
    "-DFLUTTER_BUILD_NUMBER=4",
  ]);
});
