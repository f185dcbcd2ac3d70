import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { createScratch, removeScratch } from "../../system/files/scratch.ts";
import type { AppConfig } from "../app-config.ts";
import { ENGINE_DEFAULT } from "../starter.ts";
import type { FlutterCommandLine } from "../tool/command-line.ts";
import { defineFlags } from "../tool/config-flags.ts";
import { cdnDefine, restoreCdn, usesCdn } from "./canvaskit.ts";
import { localWebSdk } from "./local-sdk.ts";

interface WebLaunch {
  readonly line: FlutterCommandLine;
  readonly root: string;
  readonly app: AppConfig;
  readonly sdk: FlutterSdk;
  readonly onDiagnostic: ((diagnostic: Diagnostic) => void) | undefined;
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
    const status = await run(flags, { FLUTTER_ROOT: sdk.root, DART_BUILD_DIAGNOSTICS: log });
    const logged = isFile(log) ? readFileSync(log, "utf8").trimEnd().split("\n") : [];
    // Both compilers may have said the same.
    for (const text of new Set(logged)) onDiagnostic?.(JSON.parse(text));
    if (status === 0 && usesCdn(line)) restoreCdn(line, root, env);
    return status;
  } finally {
    removeScratch(scratch);
  }
}
