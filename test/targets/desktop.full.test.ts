import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { built } from "../support/cli.ts";
import { flutterSdk, type TestFlutterSdk } from "../support/flutter-sdk.ts";
import { sdk } from "../support/sdks.ts";
import { flutterApp, on, shipped, targetFlags } from "./support.ts";

// Every compiler here is real. Only the platform libraries are the test SDK's.

let flutter: TestFlutterSdk;
let app: string;

beforeAll(() => {
  flutter = flutterSdk();
  app = flutterApp();
});

const build = (...args: string[]) => built(app, args, on(flutter, { xcode: false }));

test("a Linux release build runs, in release mode and without dart:ui's toString", async () => {
  const report = await build("release", "--target", "linux-x64", "-DGREETING=hello");
  const folder = join(app, "build/release/linux-x64");
  expect(report.artifact).toBe(join(folder, "lib/libapp.so"));
  expect(shipped(folder)).toEqual(["lib/libapp.so"]);
  expect((await execa(sdk.runtime, [report.artifact])).stdout).toBe(
    "release=true profile=false Instance of 'Color' hello",
  );
  expect(report.targets[0].command).toBeUndefined();

  const again = await build("release", "--target", "linux-x64", "-DGREETING=hello");
  expect([again.ran, again.commands]).toEqual([[], []]);
});

test("a build that stops at the snapshot and one that starts from it make the same library", async () => {
  const flags = ["release", "--target", "linux-x64", "-DGREETING=hello"];
  const whole = await build(...flags);
  const first = await build(...flags, "--until", "snapshot", "--out", "first");
  const second = await build(...flags, "--from-snapshot", first.artifact, "--out", "second");
  expect(second.steps.map(({ name }) => name)).not.toContain("frontend");
  expect(readFileSync(second.artifact).equals(readFileSync(whole.artifact))).toBe(true);
});

test("each system's kernel is shaken for that system, from one run of the front end", async () => {
  const report = await build(
    "release",
    ...targetFlags("ios-arm64", "android-arm64", "android-arm"),
    "--until",
    "kernel",
  );
  expect(report.ran.filter((name) => name === "frontend" || name === "tfa")).toEqual([
    "frontend",
    "tfa",
    "tfa",
  ]);
  const [ios, android] = report.targets.map(({ artifact }) => readFileSync(artifact));
  // The kernel holds the source too, which has each text once.
  const count = (kernel: Buffer, text: string) => kernel.toString("latin1").split(text).length - 1;
  expect(count(ios, "only on an iPhone")).toBe(count(android, "only on an iPhone") + 1);
  expect(count(android, "only on Android")).toBe(count(ios, "only on Android") + 1);
});

test("debug builds ship the kernel as an asset, and Android's share a folder", async () => {
  const report = await build("debug", ...targetFlags("android-arm64", "android-x64", "windows-x64"));
  expect(report.targets.map(({ artifact }) => artifact)).toEqual(
    ["android", "android", "windows-x64"].map((name) =>
      join(app, "build/debug", name, "flutter_assets/kernel_blob.bin"),
    ),
  );
  expect(existsSync(report.artifact)).toBe(true);
  expect(shipped(join(app, "build/debug/android"))).toEqual([]);
});
