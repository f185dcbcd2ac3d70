import { renameSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { built, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { appWithHook } from "./hook-app.ts";

const BY_ID = { "package:adder/adder.dart": "prebuilt/libadder.so" };

describe.runIf(has("cc"))("a prebuilt native library", () => {
  test.each([
    ["an executable", ["release"], { nativeAssets: BY_ID }],
    ["dart compile's executable", ["release"], { nativeAssets: BY_ID, exeWriter: "dart-compile" }],
    ["a snapshot", ["release", "--format", "aot"], { nativeAssets: "prebuilt/native_assets.yaml" }],
    ["a debug kernel", ["debug"], { nativeAssets: BY_ID }],
  ])("ships with %s, and is found after a move", async (_, args, config) => {
    const app = appWithHook();
    const assets = { "package:adder/adder.dart": ["relative", "libadder.so"] };
    writeTree(app, {
      "dart-build.config.json": JSON.stringify(config),
      "prebuilt/native_assets.yaml": JSON.stringify({
        "native-assets": { [`linux_${process.arch}`]: assets },
      }),
    });
    await execa("cc", ["-shared", "-o", "prebuilt/libadder.so", "../adder/add.c"], { cwd: app });
    const [{ directory, command }] = (await built(app, [...args, "--offline"])).targets;

    const moved = join(tempDir(), "moved");
    renameSync(directory, moved);
    const result = await runBuilt({
      targets: [{ command: command.map((arg) => arg.replace(directory, moved)) }],
    });
    expect(result).toMatchObject({ stdout: "42", stderr: "" });
  });
});
