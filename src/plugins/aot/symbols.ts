import { join } from "node:path";
import type { Build, StepContext, Symbols } from "../../api.ts";
import type { AotSettings } from "./options.ts";

const DEBUG_INFO = "app.symbols";
const SIZE_PROFILE = "size-profile.json";
const NAME_MAP = "obfuscation.json";

/** gen_snapshot's flags for stripping, obfuscation and split debug information. */
export function symbolFlags(
  { strip, obfuscate, splitDebugInfo, sizeProfile }: AotSettings,
  step: StepContext,
): string[] {
  return [
    ...(strip ? ["--strip"] : []),
    ...(splitDebugInfo ? ["--dwarf-stack-traces", `--save-debugging-info=${step.path(DEBUG_INFO)}`] : []),
    ...(obfuscate ? ["--obfuscate", `--save-obfuscation-map=${step.path(NAME_MAP)}`] : []),
    ...(sizeProfile ? [`--write-v8-snapshot-profile-to=${step.path(SIZE_PROFILE)}`] : []),
  ];
}

/** What `symbolFlags` depends on. Where the symbols go does not change them. */
export function symbolInputs({
  strip,
  obfuscate,
  splitDebugInfo,
  sizeProfile,
}: AotSettings): Record<string, boolean> {
  return { strip, obfuscate, sizeProfile, splitDebugInfo: splitDebugInfo !== undefined };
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
  { debugInfo, obfuscationMap }: Symbols,
  { splitDebugInfo }: AotSettings,
  build: Build,
): void {
  const place = (suffix: string): string => join(splitDebugInfo ?? "", `app.${build.target.name}.${suffix}`);
  if (debugInfo) build.emit(place("symbols"), debugInfo);
  if (obfuscationMap) build.emit(place(NAME_MAP), obfuscationMap);
}
