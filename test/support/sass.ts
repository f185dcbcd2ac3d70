import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { userCache } from "./sdks.ts";

// The Sass team publishes its compiler, a Dart 3.13.4 program, with a runtime for each platform.
// These are the only real snapshots for other CPUs that a test can get.
const VERSION = "1.105.0";

export type SassPlatform =
  | "android-arm"
  | "android-arm64"
  | "android-x64"
  | "darwin-arm64"
  | "linux-arm"
  | "linux-arm64"
  | "linux-x64";

/** The paths of Sass's snapshot and runtime, fetched on first use. Test files share them: copy before editing. */
export async function sass(platform: SassPlatform) {
  const name = `sass-embedded-${platform}`;
  const root = join(userCache, "sass", `${name}-${VERSION}`);
  if (!existsSync(root)) {
    mkdirSync(join(userCache, "sass"), { recursive: true });
    const cwd = mkdtempSync(`${root}.`);
    try {
      // `npm install` refuses a package for another platform.
      await execa("npm", ["pack", "--silent", "--prefer-offline", `${name}@${VERSION}`], { cwd });
      await execa("tar", ["-xzf", `${name}-${VERSION}.tgz`], { cwd });
      renameSync(join(cwd, "package/dart-sass/src"), root);
    } catch (error) {
      // Another test file may have got there first.
      if (!existsSync(root)) throw error;
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  }
  return { snapshot: join(root, "sass.snapshot"), runtime: join(root, "dart") };
}
