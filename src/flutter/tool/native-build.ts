import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { type Gap, refuseUntransformed, type Survey, warnOf } from "../survey.ts";
import type { FlutterCommandLine } from "./command-line.ts";

const COMPRESSIBLE = ["android", "ios", "macos"];

/** What no argument of Flutter's can give a `flutter build`, but only the native project. Throws if transforms are lost. */
export async function checkNativeBuild(
  line: FlutterCommandLine,
  platform: string,
  root: string,
  survey: Survey,
): Promise<Diagnostic[]> {
  const isRelease = line.mode !== "debug";
  const isConfigOnly = line.has("--config-only");
  // An app is archived from what these two leave, by a second build.
  const precedesArchive = isRelease && ["build ios", "build macos"].includes(line.command);
  const wantsCompression = isRelease && survey.compress && COMPRESSIBLE.includes(platform);
  const warnings = isRelease ? ignoredObfuscation(line, survey) : [];
  if (!isConfigOnly && !precedesArchive && !wantsCompression) return warnings;

  const role = (await import("../wiring/index.ts")).roleIn(root, platform);
  const later = (what: string): Gap => ({
    name: platform,
    reason: `${what} compiles without dart-build`,
    remedy: 'Run "dart-build init --wire".',
  });
  if (!role?.compiles && isConfigOnly)
    refuseUntransformed(survey, later("The native build that follows --config-only"));
  if (!role?.compiles && precedesArchive)
    warnings.push(...warnOf(survey, later("This build is transformed, but a later archive in Xcode")));
  if (wantsCompression && role?.compresses === "never") {
    warnings.push({
      code: "compress-not-wired",
      severity: "warning",
      message: `The config asks for compression, but the ${platform} project has no step for it.`,
      hint: 'Run "dart-build init --wire".',
    });
  }
  return warnings;
}

function ignoredObfuscation(line: FlutterCommandLine, { options }: Survey): Diagnostic[] {
  if (!options.obfuscate || line.has("--obfuscate")) return [];
  return [
    {
      code: "obfuscate-not-passed",
      severity: "warning",
      message: "The config asks for obfuscation, but Flutter's own step goes by Flutter's flags.",
      hint: "Pass --obfuscate and --split-debug-info=<folder>.",
    },
  ];
}
