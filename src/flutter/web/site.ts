/** The files of a site that `flutter build web` has finished. */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { machineSettings } from "../../plugins/flutter/defines.ts";
import { Globs } from "../../system/files/globs.ts";
import type { FlutterCommandLine } from "../tool/command-line.ts";

export interface Site {
  /** The app's folder. */
  readonly root: string;
  readonly folder: string;
}

export function siteOf(line: FlutterCommandLine, root: string, env: NodeJS.ProcessEnv): Site {
  const named = line.value("--output", "-o") ?? line.value("--output-dir");
  const folder = named ?? join(String(machineSettings(env)?.["build-dir"] ?? "build"), "web");
  return { root, folder: resolve(root, folder) };
}

/** The files that Flutter fills in from templates, which it does in every build. */
export function templatedFiles({ root, folder }: Site): string[] {
  const pages = new Globs(join(root, "web"), ["**/index.html"]).find();
  return ["flutter_bootstrap.js", ...pages].map((name) => join(folder, name));
}

/** The files that Flutter writes again if they are missing. The folder may also hold the user's own. */
export function restorableFiles(site: Site): string[] {
  const id = readFileSync(join(site.folder, ".last_build_id"), "utf8").trim();
  const list = readFileSync(join(site.root, ".dart_tool/flutter_build", id, "outputs.json"), "utf8");
  const outputs: string[] = JSON.parse(list);
  return [...outputs.map((path) => resolve(site.root, path)), ...templatedFiles(site)];
}
