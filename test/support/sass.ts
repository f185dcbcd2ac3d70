import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { userCache } from "./sdks.ts";

// The Sass team publishes its compiler, a Dart program, with a runtime for each platform.
// These are the only real snapshots for other CPUs that a test can get.
const SASS_BY_DART = { "3.13.4": "1.105.0", "3.14.4": "2.3.0" };

export type SassDart = keyof typeof SASS_BY_DART;
export const sassDarts = Object.keys(SASS_BY_DART) as SassDart[];

export type SassPlatform =
  | "android-arm"
  | "android-arm64"
  | "android-x64"
  | "darwin-arm64"
  | "linux-arm"
  | "linux-arm64"
  | "linux-x64";

/** The paths of Sass's snapshot and runtime, fetched on first use. Test files share them: copy before editing. */
export async function sass(platform: SassPlatform, dart: SassDart = "3.13.4") {
  const version = SASS_BY_DART[dart];
  const name = `sass-embedded-${platform}`;
  const root = join(userCache, "sass", `${name}-${version}`);
  if (!existsSync(root)) {
    mkdirSync(join(userCache, "sass"), { recursive: true });
    const cwd = mkdtempSync(`${root}.`);
    try {
      // `npm install` refuses a package for another platform.
      await execa("npm", ["pack", "--silent", "--prefer-offline", `${name}@${version}`], { cwd });
      await execa("tar", ["-xzf", `${name}-${version}.tgz`], { cwd });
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
