/** With `--local-web-sdk`, Flutter has the app load CanvasKit from its own site. This puts Flutter's default back. */
import { readFileSync } from "node:fs";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import type { FlutterCommandLine } from "../tool/command-line.ts";
import { type Site, templatedFiles } from "./site.ts";

const LOCAL = /(?<=^_flutter\.buildConfig = \{.*),"useLocalCanvasKit":true/gm;

/** `run` and `drive` serve the site before it can be corrected, so they keep the local copy. */
export function usesCdn(line: FlutterCommandLine): boolean {
  return line.command === "build web" && line.isOn("web-resources-cdn", true);
}

/** The define that Flutter would have given to the compilers. */
export function cdnDefine({ release }: FlutterSdk): Record<string, string> {
  return {
    FLUTTER_WEB_CANVASKIT_URL: `https://www.gstatic.com/flutter-canvaskit/${release.engineRevision}/`,
  };
}

/** Corrects the files in which Flutter has filled in its build config. It writes them again in the next build. */
export function restoreCdn(site: Site): void {
  for (const path of templatedFiles(site)) {
    const text = readFileSync(path, "utf8");
    const restored = text.replace(LOCAL, "");
    if (restored !== text) writeAtomically(path, restored);
  }
}
