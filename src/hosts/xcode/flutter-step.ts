import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Diagnostic } from "../../api.ts";
import { findConfigFile } from "../../config/load.ts";
import { type CompressResult, compressFile } from "../../plugins/compress/index.ts";
import { isFile } from "../../project/paths.ts";
import { readText } from "../../project/text.ts";
import { runTool } from "../../toolchain/process.ts";
import type { FlutterSettings } from "../flutter-settings.ts";
import { isOwnStarter, refuseOtherStarter, starterPath, withStamp } from "../starter.ts";
import { refuseUntransformed, type Survey, surveyApp, unwired } from "../survey.ts";
import { scriptsByTarget } from "./project.ts";
import type { XcodeSettings } from "./settings.ts";
import { FLUTTER_CALL, stepOf } from "./steps.ts";
import type { XcodeOptions } from "./xcode.ts";

export type Compressed = Pick<CompressResult, "summary" | "diagnostics">;
type CompressOptions = Pick<XcodeOptions, "compression"> & { readonly signal: AbortSignal };

/** What dart-build adds around one of Flutter's own two steps. */
export interface Wrapping {
  /** To add to the step's environment. */
  readonly env: Readonly<Record<string, string>>;
  /** To call once the step has succeeded. */
  readonly after?: (signal: AbortSignal) => Promise<Compressed>;
}

const RUNS_TOO_EARLY: Diagnostic = {
  code: "compress-phase-early",
  severity: "warning",
  message:
    "This phase rewrites an output of Flutter's step, so Flutter runs gen_snapshot again in every build.",
  hint: "Move it to the end of the app's target, after the phase in which Flutter embeds its frameworks.",
};

/** The step that builds gets the starter. The one that embeds is followed by compression, if the config asks for it. */
export async function wrapFlutterStep(
  command: readonly string[],
  xcode: XcodeSettings,
  env: FlutterSettings,
  flags: Pick<XcodeOptions, "config" | "compress" | "compression">,
): Promise<Wrapping> {
  const step = stepOf(command.join(" "));
  if (step === undefined) return { env: {} };
  const { stamp, compress, options } = await surveyApp(xcode.projectRoot, xcode.mode, {
    config: flags.config,
  });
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
  if (!place.wired && !isOwnStarter(env.FRONTEND_SERVER_STARTER_PATH)) {
    const survey = await surveyIfConfigured(xcode, env);
    if (survey) refuseUntransformed(survey, unwired(xcode.macos ? "macos" : "ios"));
  }
  if (place.afterEmbedding) return compressEmbedded(xcode, env, options);
  const result = await compressFramework(join(xcode.products, "App.framework"), xcode.identity, options);
  if (place.afterEmbedding === false)
    return { ...result, diagnostics: [...result.diagnostics, RUNS_TOO_EARLY] };
  // The phase may be in either place, so both copies must be right.
  if (existsSync(embeddedFramework(env))) await compressEmbedded(xcode, env, options);
  return result;
}

async function surveyIfConfigured(xcode: XcodeSettings, env: FlutterSettings): Promise<Survey | undefined> {
  const isConfigured = env.DART_BUILD_CONFIG || findConfigFile(xcode.projectRoot);
  return isConfigured ? surveyApp(xcode.projectRoot, xcode.mode) : undefined;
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
