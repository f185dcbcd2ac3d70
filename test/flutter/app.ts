import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { root } from "../../scripts/constants.ts";
import { tempDir } from "../support/files.ts";
import { flutterSdkRoots } from "../support/flutter-sdk.ts";
import { sdk } from "../support/sdks.ts";

export const STARTER = join(root, "resources/frontend_server_starter.dart");

export const PLUGIN = '["replace-calls", { from: "dart:core#print", to: "package:app/shout.dart#shout" }]';
export const config = (keys = "") => ({
  "dart-build.config.ts": `export default { plugins: [${PLUGIN}], ${keys} };`,
});

/** An app that prints "plain", or with its config "transformed". */
export const UNTRANSFORMED = {
  "lib/main.dart": "void main() => print('plain');\n",
  "lib/shout.dart": "import 'dart:io';\nvoid shout(Object? _) => stdout.write('transformed');\n",
};
export const TRANSFORMED = { ...UNTRANSFORMED, ...config() };

/** A config whose transform makes no promise to do the same again. */
export const UNKEYED =
  'export default { plugins: [{ name: "mine", apply: ({ hooks }) => hooks.transformKernel.tap("mine", () => {}) }] };';

/** What the debug kernel in a folder's `flutter_assets` prints. The standalone VM has no `dart:ui`, so the platform goes with it. */
export async function runKernel(folder: string) {
  const parts = [
    `${flutterSdkRoots().debug}platform_strong.dill`,
    join(folder, "flutter_assets/kernel_blob.bin"),
  ];
  const dir = tempDir({ "app.dill": Buffer.concat(parts.map((path) => readFileSync(path))) });
  return (await execa(sdk.dart, [join(dir, "app.dill")])).stdout;
}

export const IOS_BUILD = '/bin/sh "$FLUTTER_ROOT/packages/flutter_tools/bin/xcode_backend.sh" build';
export const IOS_EMBED = IOS_BUILD.replace(/build$/, "embed_and_thin");
const MACOS = '"$FLUTTER_ROOT"/packages/flutter_tools/bin/macos_assemble.sh';

/** An Xcode project with one target and these Run Script phases, in no form that a library would write. */
export function pbxproj(...scripts: string[]) {
  const phases = scripts.map(
    (script, index) => `    B${index} /* a "phase */ = {
      shellScript = ${JSON.stringify(script)};
      isa = PBXShellScriptBuildPhase;
    };`,
  );
  return `// !$*UTF8*$!
{
  objects = {
${phases.join("\n")}
    A = { isa = PBXNativeTarget; name = "Café"; buildPhases = (${scripts.map((_, index) => `B${index},`).join(" ")}); };
  };
  rootObject = A;
}
`;
}

const CMAKE = `cmake_minimum_required(VERSION 3.13)
project(runner LANGUAGES NONE)
set(FLUTTER_MANAGED_DIR "\${CMAKE_CURRENT_SOURCE_DIR}/flutter")
add_subdirectory(\${FLUTTER_MANAGED_DIR})
`;

/** Each platform's project, as far as it calls Flutter's step. */
export const NATIVE = {
  "android/app/build.gradle.kts": 'plugins {\n    id("dev.flutter.flutter-gradle-plugin")\n}\n',
  "ios/Runner.xcodeproj/project.pbxproj": pbxproj(IOS_BUILD, IOS_EMBED),
  "macos/Runner.xcodeproj/project.pbxproj": pbxproj(
    `${MACOS} && touch tripwire`,
    `echo "é" > name && ${MACOS} embed\n`,
  ),
  "linux/CMakeLists.txt": CMAKE,
  "linux/flutter/CMakeLists.txt": `list(APPEND FLUTTER_TOOL_ENVIRONMENT "PROJECT_DIR=\${CMAKE_SOURCE_DIR}/..")
add_custom_target(flutter_assemble ALL VERBATIM COMMAND \${CMAKE_COMMAND} -E env \${FLUTTER_TOOL_ENVIRONMENT}
  "$ENV{FLUTTER_ROOT}/packages/flutter_tools/bin/tool_backend.sh")
`,
  "windows/CMakeLists.txt": CMAKE,
  "web/index.html": "",
};
