import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Tree } from "../files.ts";
import type { TestSdk } from "../sdks.ts";
import { writeEngineFrameworks } from "./engine-frameworks.ts";
import { iconFont } from "./icon-font.ts";
import { flutterPlatforms } from "./platform.ts";
import { installStandIn } from "./stand-ins/install.ts";

/** Our small `package:flutter`: the widget markers, IconData and the registrant hook. */
export const flutterPackage = join(import.meta.dirname, "package");

export const MATERIAL_ICONS = [0xe047, 0xe318, 0xe5f9];
export const SIGNING_IDENTITY = "Apple Development: Test";

export const ENGINE = "bin/cache/artifacts/engine";
export const HOST = `${ENGINE}/${process.platform === "darwin" ? "darwin-x64" : `linux-${process.arch}`}`;

const assembleInto = (output: string) =>
  `"$FLUTTER_ROOT/bin/flutter" assemble --output="${output}" "-dTargetFile=$FLUTTER_TARGET" "--DartDefines=$DART_DEFINES" "-dFrontendServerStarterPath=$FRONTEND_SERVER_STARTER_PATH"`;
const EMBEDDED = '"$TARGET_BUILD_DIR/$FRAMEWORKS_FOLDER_PATH"';

/** The scripts by which Xcode and CMake call Flutter's tool. */
const BACKENDS = {
  "xcode_backend.sh": `case "$1" in
build) cd "$SOURCE_ROOT/.." && ${assembleInto("$BUILT_PRODUCTS_DIR/App.framework")} ;;
embed | embed_and_thin) rm -rf ${EMBEDDED} && mkdir -p ${EMBEDDED} && cp -a "$BUILT_PRODUCTS_DIR/App.framework" ${EMBEDDED} ;;
*) exit 255 ;;
esac`,
  "macos_assemble.sh": '[ $# -gt 0 ] || set build\nexec "$(dirname "$0")/xcode_backend.sh" "$@"',
  "tool_backend.sh": `cd "$PROJECT_DIR" && ${assembleInto("build")}`,
};

/** Fills the folder `root` with a Flutter SDK. It needs no test runner, so benchmarks use it too. */
export function layOutFlutterSdk(root: string, dart: TestSdk, ui?: string) {
  for (const [name, content] of Object.entries(dataFiles(dart))) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  cpSync(flutterPackage, join(root, "packages/flutter"), { recursive: true });
  symlinkSync(dart.root, join(root, "bin/cache/dart-sdk"));
  symlinkSync(flutterPlatforms(dart, ui), join(root, ENGINE, "common"));
  writeEngineFrameworks(join(root, ENGINE));

  const wrapper =
    '#!/bin/sh\nbin="$(cd "$(dirname "$0")" && pwd -P)"\nexport FLUTTER_ROOT="$(dirname "$bin")"\n';
  writeFileSync(join(root, "bin/dart"), `${wrapper}exec "$bin/cache/dart-sdk/bin/dart" "$@"\n`, {
    mode: 0o755,
  });
  installStandIn(root, "bin/flutter", "flutter");
  mkdirSync(join(root, "packages/flutter_tools/bin"), { recursive: true });
  for (const [name, script] of Object.entries(BACKENDS))
    writeFileSync(join(root, "packages/flutter_tools/bin", name), `#!/bin/sh\nset -e\n${script}\n`, {
      mode: 0o755,
    });
  installStandIn(root, `${HOST}/impellerc`, "impellerc");
  installStandIn(root, `${HOST}/font-subset`, "font-subset");
  installStandIn(root, `${HOST}/const-finder`, "const-finder");
  cpSync(join(import.meta.dirname, "const_finder.dart"), join(root, HOST, "const_finder.dart.snapshot"));
  installStandIn(root, `${ENGINE}/linux-x64-release/gen_snapshot`, "recorder", { real: dart.genSnapshot });
  installStandIn(root, "xcode/bin/xcrun", "xcrun");
  installStandIn(root, "xcode/bin/codesign", "codesign", { identities: [SIGNING_IDENTITY] });
}

/** Makes the SDK at `root` find icons as Flutter 3.50 does: `IconData` is annotated, and there is no const_finder. */
export function recordIconUses(root: string) {
  const framework = join(root, "packages/flutter");
  const edit = (name: string, change: (text: string) => string) =>
    writeFileSync(join(framework, name), change(readFileSync(join(framework, name), "utf8")));
  mkdirSync(join(root, "packages/meta/lib"), { recursive: true });
  writeFileSync(join(root, "packages/meta/pubspec.yaml"), "name: meta\nenvironment:\n  sdk: ^3.9.0\n");
  writeFileSync(join(root, "packages/meta/lib/meta.dart"), "class RecordUse {\n  const RecordUse();\n}\n");
  edit("pubspec.yaml", (text) => `${text}  meta:\n    sdk: flutter\n`);
  edit(
    "lib/src/widgets/icon_data.dart",
    (text) => `import 'package:meta/meta.dart';\n\n@RecordUse()\n${text}`,
  );
  rmSync(join(root, HOST, "const_finder.dart.snapshot"), { force: true });
}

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
