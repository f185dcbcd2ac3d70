import { existsSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import { distPath } from "../../system/installation.ts";
import { type AppConfig, DEBUG_WEB, type Gap } from "../app-config.ts";
import { ENGINE_DEFAULT } from "../starter.ts";
import type { FlutterCommandLine } from "../tool/command-line.ts";
import { defineFlags } from "../tool/config-flags.ts";
import { cdnDefine, restoreCdn, usesCdn } from "./canvaskit.ts";
import { rejectForbidden } from "./forbidden.ts";
import { isTooOld, localWebSdk } from "./local-sdk.ts";
import { siteOf } from "./site.ts";

/** Tells the guard of a wired app that this build has been checked already. */
export const PASS_GUARD = { DART_BUILD_WEB_CHECKED: "true" };

interface WebLaunch {
  readonly line: FlutterCommandLine;
  readonly root: string;
  readonly app: AppConfig;
  readonly sdk: FlutterSdk;
  readonly onDiagnostic: ((diagnostic: Diagnostic) => void) | undefined;
}

/** What keeps the transforms out, if this command compiles for the web. */
export function webGap(line: FlutterCommandLine, sdk: FlutterSdk): Gap | undefined {
  if (!line.compilesWholeForWeb) return DEBUG_WEB;
  if (line.value("--local-web-sdk") ?? line.value("--local-engine"))
    return {
      name: "web",
      reason: "With an engine of your own, dart-build has no way into Flutter's compilers for the web",
    };
  return isTooOld(sdk)
    ? { name: "web", reason: "Transforms for the web need Flutter 3.41 or later" }
    : undefined;
}

/** Without a device, Flutter may choose a browser, or ask the user. */
export function mayCompileForWeb(line: FlutterCommandLine, root: string, sdk: FlutterSdk): boolean {
  const isOpen = (line.device ?? "all") === "all" && existsSync(join(root, "web"));
  return (line.isForWeb || isOpen) && !webGap(line, sdk);
}

/** Calls `run` with the flags and variables that have Flutter compile for the web through dart-build. */
export async function runForWeb(
  { line, root, app, sdk, onDiagnostic }: WebLaunch,
  run: (flags: readonly string[], variables: Readonly<Record<string, string>>) => Promise<number>,
): Promise<number> {
  const { defines, env } = app.options;
  // The engine's defines must reach both steps of a compiler, and only the first loads the config.
  const defaults = Object.entries({ ...(usesCdn(line) && cdnDefine(sdk)), ...defines })
    .filter(([key]) => key.startsWith("FLUTTER_WEB_"))
    .map(([key, value]) => [ENGINE_DEFAULT + key, value]);
  const flags = [`--local-web-sdk=${await localWebSdk(sdk)}`, ...defineFlags(Object.fromEntries(defaults))];

  // Flutter shows what a compiler printed only if it fails, and then above a long stack trace of its own.
  const scratch = createScratch(tmpdir(), "dart-build-web-");
  const log = join(scratch, "diagnostics.jsonl");
  try {
    const status = await run(flags, {
      ...PASS_GUARD,
      FLUTTER_ROOT: sdk.root,
      DART_BUILD_CLI: distPath("cli.js"),
      DART_BUILD_DIAGNOSTICS: log,
    });
    const logged = isFile(log) ? readFileSync(log, "utf8").trimEnd().split("\n") : [];
    // Both compilers may have said the same.
    for (const text of new Set(logged)) onDiagnostic?.(JSON.parse(text));
    if (status !== 0 || line.command !== "build web") return status;

    const site = siteOf(line, root, env);
    if (usesCdn(line)) restoreCdn(site);
    const errors = rejectForbidden(site, app);
    for (const error of errors) onDiagnostic?.(error);
    return errors.length > 0 ? 1 : 0;
  } finally {
    removeScratch(scratch);
  }
}
