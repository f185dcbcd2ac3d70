import { readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { built } from "../support/cli.ts";
import { flutterSdk, type TestFlutterSdk } from "../support/flutter-sdk.ts";
import { flutterApp, on, targetFlags, withoutScratch } from "./support.ts";

// The expected values are those of Flutter 3.44's compile.dart, base/build.dart and artifacts.dart.

const HOST = process.platform === "darwin" ? "darwin-x64" : "linux-x64";
const ELF = ["--snapshot_kind=app-aot-elf", "--elf=app.so"];
const machO = (minimum: string) => [
  "--snapshot_kind=app-aot-macho-dylib",
  "--macho=App.framework/App",
  "--macho-object=app.o",
  `--macho-min-os-version=${minimum}`,
  "--macho-rpath=@executable_path/Frameworks,@loader_path/Frameworks",
  "--macho-install-name=@rpath/App.framework/App",
];

const AOT: Record<string, [os: string, program: string, flags: string[]]> = {
  "ios-arm64": ["ios", "ios-MODE/gen_snapshot_arm64", machO("13.0")],
  "macos-arm64": ["macos", "darwin-x64-MODE/gen_snapshot_arm64", machO("10.15")],
  "macos-x64": ["macos", "darwin-x64-MODE/gen_snapshot_x64", machO("10.15")],
  "android-arm64": ["android", `android-arm64-MODE/${HOST}/gen_snapshot`, ELF],
  "android-arm": [
    "android",
    `android-arm-MODE/${HOST}/gen_snapshot`,
    [...ELF, "--no-sim-use-hardfp", "--no-use-integer-division"],
  ],
  "android-x64": ["android", `android-x64-MODE/${HOST}/gen_snapshot`, ELF],
  "linux-x64": ["linux", "linux-x64-MODE/gen_snapshot", [...ELF, "--strip"]],
  "linux-arm64": ["linux", "linux-arm64-MODE/gen_snapshot", [...ELF, "--strip"]],
  "windows-x64": ["windows", "windows-x64-MODE/gen_snapshot.exe", [...ELF, "--strip"]],
  "windows-arm64": ["windows", "windows-arm64-MODE/gen_snapshot.exe", [...ELF, "--strip"]],
};

const FRONT_END = {
  debug: [
    "flutter_patched_sdk",
    "-Ddart.vm.product=false",
    "-Ddart.vm.profile=false",
    "--enable-asserts",
    "--track-widget-creation",
  ],
  profile: [
    "flutter_patched_sdk",
    "-Ddart.vm.product=false",
    "-Ddart.vm.profile=true",
    "--track-widget-creation",
  ],
  release: ["flutter_patched_sdk_product", "-Ddart.vm.product=true", "-Ddart.vm.profile=false"],
};

let flutter: TestFlutterSdk;
let app: string;

beforeAll(async () => {
  flutter = flutterSdk();
  app = flutterApp();
});

async function commands(args: string[], sdk = flutter) {
  const { commands } = await built(app, [...args, "--dry-run"], on(sdk, { xcode: false }));
  return (step: string): string[] | undefined => commands.find((command) => command.step === step)?.argv;
}

function expectFrontEnd(argv: string[], mode: keyof typeof FRONT_END) {
  const [platform, ...flags] = FRONT_END[mode];
  expect(argv[argv.indexOf("--sdk-root") + 1]).toBe(`${flutter.engine}/common/${platform}/`);
  expect(argv[argv.indexOf("--platform") + 1]).toBe("platform_strong.dill");
  expect(argv.filter((arg) => /^(-Ddart\.vm|--enable|--track|--target)/.test(arg))).toEqual([
    "--target=flutter",
    ...flags,
  ]);
  expect(argv.at(-1)).toMatch(/main\.dart$/);
}

describe.each(["release", "profile"] as const)("%s", (mode) => {
  test.each(Object.keys(AOT))("%s is built with Flutter's arguments", async (target) => {
    const [os, program, flags] = AOT[target];
    const argv = await commands([mode, "--target", target]);
    expectFrontEnd(argv("frontend"), mode);
    expect(argv("tfa").join(" ")).toContain(
      `--target=flutter --aot --target-os ${os} --tfa --delete-tostring-package-uri=dart:ui --delete-tostring-package-uri=package:flutter --platform`,
    );
    const [command, ...args] = argv("gen_snapshot");
    expect(relative(flutter.engine, command)).toBe(program.replace("MODE", mode));
    expect(withoutScratch(args)).toEqual(["--deterministic", ...flags, "app.dill"]);
  });
});

test.each([...Object.keys(AOT), "ios-simulator"])(
  "a debug build for %s only runs the front end",
  async (target) => {
    const argv = await commands(["debug", "--target", target]);
    expectFrontEnd(argv("frontend"), "debug");
    expect([argv("tfa"), argv("gen_snapshot")]).toEqual([undefined, undefined]);
  },
);

test("a user's dart.vm defines count in profile mode, and not in release mode", async () => {
  const flags = ["-Ddart.vm.product=maybe", ...targetFlags("android-arm64")];
  expect((await commands(["profile", ...flags]))("frontend")).toContain("-Ddart.vm.product=maybe");
  expectFrontEnd((await commands(["release", ...flags]))("frontend"), "release");
});

test("obfuscation and split debug information follow the CPU's flags, and Android is left for Gradle to strip", async () => {
  const argv = await commands([
    "release",
    "--target",
    "android-arm",
    "--obfuscate",
    "--split-debug-info",
    "symbols",
  ]);
  expect(withoutScratch(argv("gen_snapshot").slice(2))).toEqual([
    ...AOT["android-arm"][2],
    ...["--dwarf-stack-traces", "--save-debugging-info=app.symbols"],
    ...["--obfuscate", "--save-obfuscation-map=obfuscation.json", "app.dill"],
  ]);
});

test.each([
  ["3.41.2", "3.11.0", ["--snapshot_kind=app-aot-assembly", "--assembly=snapshot_assembly.S"], ["--strip"]],
  ["3.47.0-0.1.pre", "3.13.0", machO("15.0"), []],
])("Flutter %s gets its own route, minimum OS and stripping", async (version, dart, ios, android) => {
  const other = flutterSdk();
  const file = join(other.root, "bin/cache/flutter.version.json");
  const recorded = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...recorded, frameworkVersion: version, dartSdkVersion: dart }));
  const flagsFor = async (target: string) =>
    withoutScratch((await commands(["release", "--target", target], other))("gen_snapshot").slice(2, -1));
  expect(await flagsFor("ios-arm64")).toEqual(ios);
  expect(await flagsFor("android-x64")).toEqual([...ELF, ...android]);
});
