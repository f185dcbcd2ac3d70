/** With `--local-web-sdk`, Flutter has the app load CanvasKit from its own site. This puts Flutter's default back. */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { machineSettings } from "../../plugins/flutter/defines.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { Globs } from "../../system/files/globs.ts";
import type { FlutterCommandLine } from "../tool/command-line.ts";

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
export function restoreCdn(line: FlutterCommandLine, root: string, env: NodeJS.ProcessEnv): void {
  const named = line.value("--output", "-o") ?? line.value("--output-dir");
  const site = resolve(root, named ?? join(String(machineSettings(env)?.["build-dir"] ?? "build"), "web"));
  for (const name of ["flutter_bootstrap.js", ...new Globs(join(root, "web"), ["**/index.html"]).find()]) {
    const text = readFileSync(join(site, name), "utf8");
    const restored = text.replace(LOCAL, "");
    if (restored !== text) writeAtomically(join(site, name), restored);
  }
}
