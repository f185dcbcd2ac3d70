import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { built } from "../support/cli.ts";
import { flutterSdk, installGenSnapshots } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { printed } from "../support/programs.ts";
import { flutterApp, on, plainPackage } from "../targets/support.ts";
import { follow } from "./follow.ts";

test.runIf(has("npm", "clang", "ld.lld"))(
  "the README's plugin and its iOS commands work on Linux",
  async () => {
    const args = ["release", "--target", "ios-arm64", "--until", "snapshot"];
    const flutter = flutterSdk();
    await installGenSnapshots(flutter);
    const fromMac = await built(flutterApp(), args, on(flutter));
    const app = plainPackage();
    copyFileSync(fromMac.artifact, join(app, "App"));
    expect(await follow("README.md", app)).toBe(1);
    expect(existsSync(join(app, "build/release/ios-arm64/App.framework/App"))).toBe(true);
    expect(await printed(app, ["debug"])).toBe("");
  },
);
