import { describe, expect, test } from "vitest";
import { config } from "../flutter/app.ts";
import { cliJson } from "../support/cli.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { digestsUnder } from "../support/programs.ts";
import { flutterApp, on } from "../targets/support.ts";
import { copyOf } from "./fixture.ts";

describe("an app that the release wired in", () => {
  const flutter = flutterSdk();
  const appWith = (projects: "wired" | "unwired") => copyOf(projects, flutterApp(config()));

  async function init(app: string, flag: string) {
    const { exitCode, stderr } = await cliJson(app, ["init", flag], on(flutter));
    expect(exitCode, stderr).toBe(0);
    return digestsUnder(app);
  }

  test("counts as wired on each platform", async () => {
    const { platforms } = await cliJson(appWith("wired"), ["doctor"], on(flutter));
    expect(platforms.map(({ name, transforms }) => `${name} ${transforms.state}`)).toEqual(
      ["android", "ios", "macos", "linux", "windows"].map((name) => `${name} on`),
    );
  });

  test("is told that the web is unguarded, until it is wired again", async () => {
    const app = copyOf("wired", flutterApp({ ...config(), "web/index.html": "" }));
    const web = async () => (await cliJson(app, ["doctor"], on(flutter))).platforms.at(-1).transforms;
    expect(await web()).toMatchObject({ state: "missing", reason: expect.stringContaining("unguarded") });
    await init(app, "--wire");
    expect((await web()).state).toBe("guarded");
  });

  test("gets its original files back from --undo", async () => {
    expect(await init(appWith("wired"), "--undo")).toEqual(digestsUnder(appWith("unwired")));
  });

  test("becomes with --wire what an app that is wired today is", async () => {
    expect(await init(appWith("wired"), "--wire")).toEqual(await init(appWith("unwired"), "--wire"));
  });
});
