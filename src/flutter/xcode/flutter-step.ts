import { existsSync } from "node:fs";
import { join } from "node:path";
import { findConfigFile } from "../../config/load.ts";
import { type CompressResult, compressFile } from "../../plugins/compress/index.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import { runTool } from "../../system/processes/tool.ts";
import { type FlutterSettings, invalidSetting } from "../settings.ts";
import { isOwnStarter, refuseOtherStarter, starterPath, withStamp } from "../starter.ts";
import { RELOAD, refuseUntransformed, type Survey, surveyApp, unwired, warnOf } from "../survey.ts";
import { scriptsByTarget } from "./project.ts";
import { flavorOf, type XcodeSettings } from "./settings.ts";
import { FLUTTER_CALL, stepOf } from "./steps.ts";
import type { XcodeOptions } from "./xcode.ts";

export type Compressed = Pick<CompressResult, "summary" | "diagnostics">;
type CompressOptions = Pick<XcodeOptions, "compression"> & { readonly signal: AbortSignal };

/** What dart-build adds around one of Flutter's own two steps. */
export interface Wrapping {
  /** To add to the step's environment. */
  readonly env: Readonly<Record<string, string>>;
  readonly warnings?: readonly Diagnostic[];
  /** To call once the step has succeeded. */
  readonly after?: (signal: AbortSignal) => Promise<Compressed>;
}

const REWRITES_OUTPUT: Diagnostic = {
  code: "compress-phase-early",
  severity: "warning",
  message:
    "This phase rewrites an output of Flutter's step, so Flutter runs gen_snapshot again in every build.",
  hint: "Make it the last phase of the app's target, with the command in the phase itself and not in a script file.",
};

/** The step that builds gets the starter. The one that embeds is followed by compression, if the config asks for it. */
export async function wrapFlutterStep(
  command: readonly string[],
  xcode: XcodeSettings,
  env: FlutterSettings,
  flags: Pick<XcodeOptions, "config" | "compress" | "compression">,
): Promise<Wrapping> {
  const step = stepOf(command.join(" "));
  if (step === undefined) {
    throw invalidSetting(
      `"${command.join(" ")}" is not one of Flutter's two steps.`,
      'After "--", call xcode_backend.sh with "build" or "embed_and_thin", or macos_assemble.sh alone or with "embed".',
    );
  }
  const survey = await surveyFor(xcode, env, flags.config);
  const { stamp, compress, options } = survey;
  if (step === "embed") {
    const { compression = options.compression } = flags;
    if (xcode.mode === "debug" || !(compress || flags.compress || compression)) return { env: {} };
    return { env: {}, after: (signal) => compressEmbedded(xcode, env, { compression, signal }) };
  }
  if (!stamp) return { env: {} };
  refuseOtherStarter(env.FRONTEND_SERVER_STARTER_PATH);
  return {
    env: {
      FRONTEND_SERVER_STARTER_PATH: starterPath,
      DART_DEFINES: withStamp(env.DART_DEFINES, stamp),
      DART_BUILD_NODE: process.execPath,
      ...(flags.config && { DART_BUILD_CONFIG: flags.config }),
    },
    warnings: xcode.mode === "debug" && !env.FRONTEND_SERVER_STARTER_PATH ? warnOf(survey, RELOAD) : [],
  };
}

/**
 * A phase of its own, beside Flutter's. After the embedding it compresses the app's copy, which Flutter does not
 * follow. Before it, there is only Flutter's own output to compress.
 */
export async function compressOnly(
  xcode: XcodeSettings,
  env: FlutterSettings,
  options: CompressOptions,
): Promise<Compressed> {
  if (xcode.mode === "debug")
    return { summary: "A debug build has no snapshot, so nothing is compressed.", diagnostics: [] };
  const place = placeOfPhase(env);
  const isConfigured = env.DART_BUILD_CONFIG || findConfigFile(xcode.projectRoot);
  if (isConfigured && !place.wired && !isOwnStarter(env.FRONTEND_SERVER_STARTER_PATH))
    refuseUntransformed(await surveyFor(xcode, env), unwired(xcode.macos ? "macos" : "ios"));
  if (place.afterEmbedding) return compressEmbedded(xcode, env, options);
  const result = await compressFramework(join(xcode.products, "App.framework"), xcode.identity, options);
  // A phase that was not found may be in either place, so both copies must be right.
  if (place.afterEmbedding === undefined && existsSync(embeddedFramework(env)))
    await compressEmbedded(xcode, env, options);
  return { ...result, diagnostics: [...result.diagnostics, REWRITES_OUTPUT] };
}

function surveyFor(xcode: XcodeSettings, env: FlutterSettings, config?: string | false): Promise<Survey> {
  return surveyApp(xcode.projectRoot, xcode.mode, {
    config,
    targets: xcode.targets,
    entry: env.FLUTTER_TARGET,
    flavor: flavorOf(env, xcode.sourceRoot),
  });
}

/** Xcode does not tell a phase where it stands, so the project is read. A phase that calls a script of its own is not found. */
function placeOfPhase(env: FlutterSettings): { afterEmbedding?: boolean; wired?: boolean } {
  const file = join(env.PROJECT_FILE_PATH ?? "", "project.pbxproj");
  if (!env.PROJECT_FILE_PATH || !isFile(file)) return {};
  const targets = scriptsByTarget(readText(file)).map((scripts) => scripts.join("\n"));
  const answers = new Set(
    targets
      .filter((text) => text.includes("--compress-only"))
      .map((text) => text.slice(0, text.indexOf("--compress-only")).match(FLUTTER_CALL) ?? [])
      .map((earlier) => earlier.some((call) => stepOf(call) === "embed")),
  );
  return {
    afterEmbedding: answers.size === 1 ? answers.has(true) : undefined,
    wired: targets.some((text) => /dart-build"? +xcode\b(?!.*--compress-only)/.test(text)),
  };
}

function embeddedFramework({ TARGET_BUILD_DIR = "", FRAMEWORKS_FOLDER_PATH = "" }: FlutterSettings): string {
  return join(TARGET_BUILD_DIR, FRAMEWORKS_FOLDER_PATH, "App.framework");
}

function compressEmbedded(
  xcode: XcodeSettings,
  env: FlutterSettings,
  options: CompressOptions,
): Promise<Compressed> {
  return compressFramework(embeddedFramework(env), xcode.finalIdentity, options);
}

function compressFramework(framework: string, sign: string, options: CompressOptions): Promise<Compressed> {
  const request = { input: framework, output: framework, sign, systemLoader: true, ...options };
  return compressFile(request, (call) => runTool(call, options.signal));
}
