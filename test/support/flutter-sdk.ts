import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { type Tree, tempDir } from "./files.ts";
import { writeEngineFrameworks } from "./flutter/engine-frameworks.ts";
import { iconFont } from "./flutter/icon-font.ts";
import { flutterPlatforms } from "./flutter/platform.ts";
import { installStandIn } from "./flutter/stand-ins/install.ts";
import { CALL_LOG } from "./flutter/stand-ins/stand-in.ts";
import { sdk, type TestSdk } from "./sdks.ts";

export { installGenSnapshots } from "./flutter/gen-snapshots.ts";

/** Our small `package:flutter`: the widget markers, IconData and the registrant hook. */
export const flutterPackage = join(import.meta.dirname, "flutter/package");

/** For running the front end by hand with `--target=flutter`: the `--sdk-root` of each kind of build. */
export function flutterSdkRoots(dart = sdk) {
  const folder = flutterPlatforms(dart);
  return { debug: `${folder}/flutter_patched_sdk/`, product: `${folder}/flutter_patched_sdk_product/` };
}

export const MATERIAL_ICONS = [0xe047, 0xe318, 0xe5f9];
export const SIGNING_IDENTITY = "Apple Development: Test";

const ENGINE = "bin/cache/artifacts/engine";
const HOST = `${ENGINE}/${process.platform === "darwin" ? "darwin-x64" : `linux-${process.arch}`}`;

export interface RecordedCall {
  /** The program's path inside the SDK. */
  program: string;
  args: string[];
  cwd: string;
  stdin?: string;
}

/**
 * Lays out a Flutter SDK in a temporary folder that is the caller's own: it may delete or replace any file
 * there. The exceptions are `dart-sdk` and `engine/common`, which are links to shared folders.
 */
export function flutterSdk({ dart = sdk }: { dart?: TestSdk } = {}) {
  const root = tempDir(dataFiles(dart));
  cpSync(flutterPackage, join(root, "packages/flutter"), { recursive: true });
  symlinkSync(dart.root, join(root, "bin/cache/dart-sdk"));
  symlinkSync(flutterPlatforms(dart), join(root, ENGINE, "common"));
  writeEngineFrameworks(join(root, ENGINE));

  const wrapper =
    '#!/bin/sh\nbin="$(cd "$(dirname "$0")" && pwd -P)"\nexport FLUTTER_ROOT="$(dirname "$bin")"\n';
  writeFileSync(join(root, "bin/dart"), `${wrapper}exec "$bin/cache/dart-sdk/bin/dart" "$@"\n`, {
    mode: 0o755,
  });
  installStandIn(root, "bin/flutter", "flutter");
  installStandIn(root, `${HOST}/impellerc`, "impellerc");
  installStandIn(root, `${HOST}/font-subset`, "font-subset");
  installStandIn(root, `${HOST}/const-finder`, "const-finder");
  cpSync(
    join(import.meta.dirname, "flutter/const_finder.dart"),
    join(root, HOST, "const_finder.dart.snapshot"),
  );
  installStandIn(root, `${ENGINE}/linux-x64-release/gen_snapshot`, "recorder", { real: dart.genSnapshot });
  installStandIn(root, "xcode/bin/xcrun", "xcrun");
  installStandIn(root, "xcode/bin/codesign", "codesign", { identities: [SIGNING_IDENTITY] });

  const log = join(root, CALL_LOG);
  return {
    root,
    dart,
    engine: join(root, ENGINE),
    hostTools: join(root, HOST),
    /** A PATH on which `xcrun` and `codesign` are found. */
    pathWithXcode: [join(root, "xcode/bin"), process.env.PATH].join(delimiter),
    /** The calls so far of the programs with this file name, oldest first. */
    calls(name: string): RecordedCall[] {
      const lines = existsSync(log) ? readFileSync(log, "utf8").trimEnd().split("\n") : [];
      return lines.map((line) => JSON.parse(line)).filter((call) => basename(call.program) === name);
    },
    forgetCalls: () => rmSync(log, { force: true }),
  };
}

export type TestFlutterSdk = ReturnType<typeof flutterSdk>;

function dataFiles(dart: TestSdk) {
  const files: Tree = {
    "bin/cache/flutter.version.json": JSON.stringify({
      frameworkVersion: "3.44.0",
      flutterVersion: "3.44.0",
      channel: "stable",
      repositoryUrl: "https://example.com/flutter.git",
      frameworkRevision: "0123456789abcdef0123456789abcdef01234567",
      engineRevision: "fedcba9876543210fedcba9876543210fedcba98",
      dartSdkVersion: dart.version,
    }),
    "bin/cache/pkg/sky_engine/pubspec.yaml": "name: sky_engine\nenvironment:\n  sdk: ^3.9.0\n",
    "bin/cache/pkg/sky_engine/LICENSE": `engine\nskia\n\nThe engine's terms.\n${"-".repeat(80)}\nzlib\n\nOther terms.\n`,
    "packages/flutter/LICENSE": "The framework's terms.\n",
    "bin/cache/artifacts/material_fonts/MaterialIcons-Regular.otf": iconFont(MATERIAL_ICONS),
    [`${HOST}/shader_lib/flutter/runtime_effect.glsl`]:
      "vec2 FlutterFragCoord() { return gl_FragCoord.xy; }\n",
    [`${HOST}/vm_isolate_snapshot.bin`]: "stand-in VM snapshot",
    [`${HOST}/isolate_snapshot.bin`]: "stand-in isolate snapshot",
    [`${HOST}/icudtl.dat`]: "stand-in ICU data",
  };
  for (const [name, target] of [
    ["iPhoneOS", "ios"],
    ["iPhoneSimulator", "ios-simulator"],
    ["MacOSX", "macos"],
  ]) {
    const targets = `[ arm64-${target}, x86_64-${target} ]`;
    files[`xcode/SDKs/${name}.sdk/usr/lib/libSystem.tbd`] = [
      "--- !tapi-tbd",
      "tbd-version: 4",
      `targets: ${targets}`,
      "install-name: /usr/lib/libSystem.B.dylib",
      `exports: [ { targets: ${targets}, symbols: [ dyld_stub_binder ] } ]`,
      "...\n",
    ].join("\n");
  }
  return files;
}
