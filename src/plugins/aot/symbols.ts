import { join } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Library, Symbols } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { defaultSymbolsDir, type SymbolFile } from "../../dart/symbols/files.ts";
import type { AotSettings } from "./options.ts";

const DEBUG_INFO = "app.symbols";
const SIZE_PROFILE = "size-profile.json";
const NAME_MAP = "obfuscation.json";

export const DSYM = "App.framework.dSYM";
export const DSYM_FILE: string = `${DSYM}/Contents/Resources/DWARF/App`;

/**
 * gen_snapshot's flags for obfuscation and split debug information. Flutter adds `--resolve-dwarf-paths`, which
 * would put this machine's folders in the symbols, and which aborts on the virtual root's URIs.
 */
export function symbolFlags(
  { obfuscate, splitDebugInfo, sizeProfile }: AotSettings,
  step: StepContext,
): string[] {
  return [
    ...(splitDebugInfo ? ["--dwarf-stack-traces", `--save-debugging-info=${step.path(DEBUG_INFO)}`] : []),
    ...(obfuscate ? ["--obfuscate", `--save-obfuscation-map=${step.path(NAME_MAP)}`] : []),
    ...(sizeProfile ? [`--write-v8-snapshot-profile-to=${step.path(SIZE_PROFILE)}`] : []),
  ];
}

/** The files that gen_snapshot writes for `symbolFlags`. */
export function symbolFiles({ obfuscate, splitDebugInfo, sizeProfile }: AotSettings): string[] {
  return [
    splitDebugInfo ? DEBUG_INFO : [],
    obfuscate ? NAME_MAP : [],
    sizeProfile ? SIZE_PROFILE : [],
  ].flat();
}

/** What `symbolFlags` depends on. Where the symbols go does not change them. */
export function symbolInputs({
  obfuscate,
  splitDebugInfo,
  sizeProfile,
}: AotSettings): Record<string, boolean> {
  return { obfuscate, sizeProfile, splitDebugInfo: splitDebugInfo !== undefined };
}

export function collectSymbols(
  { obfuscate, splitDebugInfo, sizeProfile }: AotSettings,
  step: StepContext,
): Symbols {
  return {
    debugInfo: splitDebugInfo ? step.output(DEBUG_INFO) : undefined,
    obfuscationMap: obfuscate ? step.output(NAME_MAP) : undefined,
    sizeProfile: sizeProfile ? step.output(SIZE_PROFILE) : undefined,
  };
}

/** Writes the symbols under Flutter's names, and never into the folder that ships. */
export function emitSymbols(
  { debugInfo, obfuscationMap, dsym, buildId }: Symbols & Pick<Library, "buildId">,
  { splitDebugInfo, symbolsName }: AotSettings,
  build: Build,
): void {
  const dir = join(splitDebugInfo ?? defaultSymbolsDir(build.project.root), build.options.subfolder ?? "");
  const place = (suffix: SymbolFile): string =>
    join(dir, `app.${symbolsName ?? build.target.name}.${suffix}`);
  if (debugInfo) build.emit(place("symbols"), debugInfo);
  if (obfuscationMap) build.emit(place(NAME_MAP), obfuscationMap);
  // A name map holds no id, and nor does the debug information of a library whose linker chose the id.
  const unnamed = debugInfo ? build.snapshot?.format === "assembly" && debugInfo : obfuscationMap;
  if (unnamed && buildId)
    build.emit(
      place("build-id.json"),
      `${JSON.stringify({ version: 1, buildId, symbols: unnamed.digest })}\n`,
    );
  // A finished library's goes through `package`, which may have to join it with another CPU's.
  if (dsym && build.options.until) build.emit(DSYM_FILE, dsym);
}
