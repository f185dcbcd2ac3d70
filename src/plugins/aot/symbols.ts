import { join } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Library, Symbols } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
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

/** Under Flutter's names. The name map goes with the debug information if that is split off, else to the output. */
export function emitSymbols(
  { debugInfo, obfuscationMap, dsym, buildId }: Symbols & Pick<Library, "buildId">,
  { splitDebugInfo, symbolsName }: AotSettings,
  build: Build,
): void {
  const place = (suffix: string): string =>
    join(
      splitDebugInfo ? join(splitDebugInfo, build.options.subfolder ?? "") : "",
      `app.${symbolsName ?? build.target.name}.${suffix}`,
    );
  if (debugInfo) build.emit(place("symbols"), debugInfo);
  // The linker chooses the id of a library that comes from assembly, so its debug information does not hold it.
  if (debugInfo && buildId && build.snapshot?.format === "assembly")
    build.emit(
      place("build-id.json"),
      `${JSON.stringify({ version: 1, buildId, symbols: debugInfo.digest })}\n`,
    );
  if (obfuscationMap) build.emit(place(NAME_MAP), obfuscationMap);
  // A finished library's goes through `package`, which may have to join it with another CPU's.
  if (dsym && build.options.until) build.emit(DSYM_FILE, dsym);
}
