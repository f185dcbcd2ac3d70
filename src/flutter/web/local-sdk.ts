import { copyFileSync, existsSync, mkdirSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { digestData, hashFile } from "../../system/digest.ts";
import { makePrivateFolder } from "../../system/files/private-folder.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import { EXE, hostCpu, hostOs } from "../../system/host.ts";
import { resourcePath } from "../../system/installation.ts";
import { runTool } from "../../system/processes/tool.ts";
import { userCacheDir } from "../../system/user-cache.ts";

const SOURCE = "web_compiler.dart";
const WEB_SDK = "src/out/web";

/**
 * A value for `--local-web-sdk`, which is the only way into Flutter's compilers for the web. The folder is laid out as
 * a build of the engine. Its web SDK is a link to Flutter's own, and its `dart` starts `dart-build web-compiler`.
 */
export async function localWebSdk(sdk: FlutterSdk): Promise<string> {
  const parent = join(userCacheDir(), "flutter-web");
  const key = digestData([sdk.root, sdk.release.dartSdkVersion, hashFile(resourcePath(SOURCE))]);
  const folder = join(parent, key.slice(0, 16));
  makePrivateFolder(parent);
  if (!existsSync(folder)) {
    const scratch = createScratch(parent, "new-");
    try {
      await layOut(scratch, sdk);
      renameSync(scratch, folder);
    } catch (error) {
      // Another build may have finished first.
      if (!existsSync(folder)) throw error;
    } finally {
      removeScratch(scratch);
    }
  }
  return join(folder, WEB_SDK);
}

/** Before Flutter 3.41, dart2wasm could not run in two steps, and an asset could not be for the web alone. */
export function isTooOld({ release }: FlutterSdk): boolean {
  // Its Dart tells, since a fork of Flutter may have any version.
  return /^3\.(\d|10)\./.test(release.dartSdkVersion);
}

export function dartOf({ dartSdkRoot }: FlutterSdk): string {
  return join(dartSdkRoot, "bin", `dart${EXE}`);
}

async function layOut(folder: string, sdk: FlutterSdk): Promise<void> {
  const link = join(folder, WEB_SDK, "flutter_web_sdk");
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(join(sdk.root, "bin/cache/flutter_web_sdk"), link, "junction");

  // Flutter looks under the Intel name on every Mac.
  const host = hostOs === "macos" ? "macos-x64" : `${hostOs}-${hostCpu}`;
  const program = join(folder, "src/flutter/prebuilts", host, "dart-sdk/bin", `dart${EXE}`);
  mkdirSync(dirname(program), { recursive: true });
  // Where it is, the source may lie inside the app, whose build hooks `dart compile` would refuse.
  copyFileSync(resourcePath(SOURCE), join(folder, SOURCE));
  await runTool({
    tool: "dart compile",
    command: dartOf(sdk),
    args: ["--suppress-analytics", "compile", "exe", "--output", program, SOURCE],
    cwd: folder,
  });
}
