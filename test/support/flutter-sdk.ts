import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { tempDir } from "./files.ts";
import { ENGINE, HOST, layOutFlutterSdk } from "./flutter/layout.ts";
import { flutterPlatforms } from "./flutter/platform.ts";
import { CALL_LOG } from "./flutter/stand-ins/stand-in.ts";
import { sdk, type TestSdk } from "./sdks.ts";

export { installGenSnapshots } from "./flutter/gen-snapshots.ts";
export { flutterPackage, MATERIAL_ICONS, recordIconUses, SIGNING_IDENTITY } from "./flutter/layout.ts";

/** For running the front end by hand with `--target=flutter`: the `--sdk-root` of each kind of build. */
export function flutterSdkRoots(dart = sdk) {
  const folder = flutterPlatforms(dart);
  return { debug: `${folder}/flutter_patched_sdk/`, product: `${folder}/flutter_patched_sdk_product/` };
}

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
  const root = tempDir();
  layOutFlutterSdk(root, dart);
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
