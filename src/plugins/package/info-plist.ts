import { readFileSync } from "node:fs";
import plist, { type PlistObject } from "plist";
import { BuildError } from "../../api.ts";
import { readText } from "../../compat.ts";
import { readBinaries } from "../../snapshot/index.ts";

/** The engine finds the framework by this identifier. */
const KEYS: PlistObject = {
  CFBundleDevelopmentRegion: "en",
  CFBundleExecutable: "App",
  CFBundleIdentifier: "io.flutter.flutter.app",
  CFBundleInfoDictionaryVersion: "6.0",
  CFBundleName: "App",
  CFBundlePackageType: "FMWK",
  CFBundleShortVersionString: "1.0",
  CFBundleVersion: "1.0",
};

export function macosInfoPlist(): string {
  return `${plist.build(KEYS)}\n`;
}

/** The App Store rejects a framework whose plist and binary name different minimum versions. */
export function iosInfoPlist(
  binary: string,
  template: string | undefined,
  usualMinOS: string | undefined,
): string {
  // An arm64 simulator slice is raised to 14.0 by the linker, and comes last.
  const [first] = readBinaries(readFileSync(binary));
  const keys = template ? readTemplate(template) : { ...KEYS, CFBundleSignature: "????" };
  return `${plist.build({ ...keys, MinimumOSVersion: first?.apple?.minOS ?? usualMinOS ?? "" })}\n`;
}

function readTemplate(file: string): PlistObject {
  const invalid = (what: string, cause?: unknown): BuildError =>
    new BuildError({
      code: "info-plist-invalid",
      message: `The framework's property list ${what}.`,
      hint: 'Restore it from version control, or convert it with "plutil -convert xml1". Without the file, Flutter\'s usual keys are used.',
      location: { file },
      cause,
    });
  let keys: PlistObject;
  try {
    keys = plist.parse(readText(file).trim()) as PlistObject;
  } catch (cause) {
    throw invalid(`cannot be read: ${(cause as Error).message}`, cause);
  }
  if (keys?.CFBundleExecutable !== "App") throw invalid('does not give "App" as its CFBundleExecutable');
  return keys;
}
