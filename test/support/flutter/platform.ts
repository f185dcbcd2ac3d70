import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { type TestSdk, userCache } from "../sdks.ts";

const PLATFORMS = {
  flutter_patched_sdk: "vm_platform_strong.dill",
  flutter_patched_sdk_product: "vm_platform_product.dill",
};

/**
 * A folder like Flutter's `engine/common`: the Dart SDK's own platform files with a `dart:ui` compiled in.
 * The folder `ui` holds that library's sources and a `libraries.json`. It is built once for each SDK and set of sources.
 */
export function flutterPlatforms(dart: TestSdk, ui = join(import.meta.dirname, "ui")) {
  const hash = createHash("sha256").update(dart.version);
  const sources = readdirSync(ui)
    .sort()
    .map((name) => join(ui, name));
  for (const input of [join(import.meta.dirname, "platform.ts"), ...sources])
    hash.update(readFileSync(input));
  const folder = join(userCache, "test-flutter-platforms", hash.digest("hex").slice(0, 24));
  if (existsSync(folder)) return folder;

  mkdirSync(dirname(folder), { recursive: true });
  const scratch = mkdtempSync(`${folder}-`);
  try {
    for (const [name, platform] of Object.entries(PLATFORMS)) {
      mkdirSync(join(scratch, name));
      execFileSync(dart.runtime, [
        dart.frontendServer,
        `--sdk-root=${dirname(dart.platform)}/`,
        `--platform=${platform}`,
        `--filesystem-root=${dirname(ui)}`,
        "--filesystem-scheme=org-dartlang-sdk",
        `--libraries-spec=org-dartlang-sdk:///${basename(ui)}/libraries.json`,
        `--output-dill=${join(scratch, name, "platform_strong.dill")}`,
        "dart:ui",
      ]);
      forgetMain(join(scratch, name, "platform_strong.dill"));
    }
    renameSync(scratch, folder);
  } catch (error) {
    // Another test file may have finished first, with the same bytes.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return folder;
}

/** A real platform file has no entry point. Linked before an app, this one's would run in place of the app's. */
function forgetMain(path: string) {
  const bytes = readFileSync(path);
  // The file ends with: the entry point, the bounds of the libraries, their number, and its own size.
  const libraries = bytes.readUInt32BE(bytes.length - 8);
  bytes.writeUInt32BE(0, bytes.length - 8 - 4 * (libraries + 1) - 4);
  writeFileSync(path, bytes);
}
