import { existsSync } from "node:fs";
import { join } from "node:path";
import { findConfigFile } from "../../config/load.ts";
import { type CompressResult, compressFile } from "../../plugins/compress/index.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { readText } from "../../system/files/text.ts";
import { runTool } from "../../system/processes/tool.ts";
import {
  type AppConfig,
  loadAppConfig,
  refuseUntransformed,
  reloadWarnings,
  unwired,
} from "../app-config.ts";
import { markChecked } from "../checked-step.ts";
import { notCompressed, notPassed, refuseIgnored } from "../ignored-settings.ts";
import { type FlutterSettings, invalidSetting } from "../settings.ts";
import { isOwnStarter, refuseOtherStarter, starterPath, withStamp } from "../starter.ts";
import { changesTo } from "../step-settings.ts";
import { keepSymbols } from "../symbols.ts";
import { roleIn } from "../wiring/index.ts";
import { projectFileIn, scriptsByTarget } from "./project.ts";
import { flutterCalls, ownCalls, stepOf, withoutComments } from "./scripts.ts";
import { flavorOf, type XcodeSettings } from "./settings.ts";
import type { XcodeOptions } from "./xcode.ts";

export type Compressed = Pick<CompressResult, "summary" | "diagnostics">;
type CompressOptions = Pick<XcodeOptions, "compression" | "allowNewUuid"> & { readonly signal: AbortSignal };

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

/** The step that builds gets the starter and the config's settings. The one that embeds is followed by compression, if the config asks for it. */
export async function wrapFlutterStep(
  command: readonly string[],
  xcode: XcodeSettings,
  env: FlutterSettings,
  flags: Pick<XcodeOptions, "config" | "compress" | "compression" | "allowNewUuid">,
): Promise<Wrapping> {
  const script = command.findLastIndex((word) => word.endsWith(".sh"));
  const step = stepOf(command[script] ?? "", command[script + 1]);
  if (step === undefined) {
    throw invalidSetting(
      `"${command.join(" ")}" is not one of Flutter's two steps.`,
      'After "--", call xcode_backend.sh with "build" or "embed_and_thin", or macos_assemble.sh alone or with "embed".',
    );
  }
  const app = await configFor(xcode, env, flags.config);
  const { stamp, compress, options } = app;
  if (step === "embed") {
    const { compression = options.compression, allowNewUuid = options.allowNewUuid } = flags;
    if (xcode.mode === "debug" || !(compress || flags.compress || compression)) return { env: {} };
    return {
      env: {},
      after: (signal) => compressEmbedded(xcode, env, { compression, allowNewUuid, signal }),
    };
  }
  if (!stamp) return { env: {} };
  refuseOtherStarter(env.FRONTEND_SERVER_STARTER_PATH);
  // The phases may call scripts of their own, so only a project that shows this step can show that it lacks the other.
  const role = compress ? roleIn(xcode.projectRoot, app.platform) : undefined;
  refuseIgnored(app, [
    ...app.ignored,
    ...(role?.compiles && role.compresses === "never" ? notCompressed(app) : []),
  ]);
  await keepSymbols(app, xcode.projectRoot, env.SPLIT_DEBUG_INFO);
  return {
    env: {
      ...changesTo(env, app.step),
      ...markChecked(app.step.obfuscate),
      FRONTEND_SERVER_STARTER_PATH: starterPath,
      DART_DEFINES: withStamp(env.DART_DEFINES, stamp),
      DART_BUILD_NODE: process.execPath,
      ...(flags.config && { DART_BUILD_CONFIG: flags.config }),
    },
    warnings: xcode.mode === "debug" && !env.FRONTEND_SERVER_STARTER_PATH ? reloadWarnings(app) : [],
  };
}

/**
 * Runs `--compress-only`. After Flutter's embedding phase, it compresses the copy inside the app, which Flutter does
 * not track. Before that phase, it has to compress Flutter's own output.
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
  if (isConfigured && !place.wired && !isOwnStarter(env.FRONTEND_SERVER_STARTER_PATH)) {
    const app = await configFor(xcode, env);
    refuseUntransformed(app, unwired(app.platform));
    refuseIgnored(app, [...app.ignored, ...notPassed(app, env)]);
  }
  if (place.afterEmbedding) return compressEmbedded(xcode, env, options);
  const result = await compressFramework(join(xcode.products, "App.framework"), xcode.identity, options);
  // If the phase's position is unknown, both copies are compressed.
  if (place.afterEmbedding === undefined && existsSync(embeddedFramework(env)))
    await compressEmbedded(xcode, env, options);
  return { ...result, diagnostics: [...result.diagnostics, REWRITES_OUTPUT] };
}

function configFor(xcode: XcodeSettings, env: FlutterSettings, config?: string | false): Promise<AppConfig> {
  return loadAppConfig(xcode.projectRoot, xcode.mode, {
    config,
    targets: xcode.targets,
    entry: env.FLUTTER_TARGET,
    flavor: flavorOf(env, xcode.sourceRoot),
  });
}

/** Xcode does not tell a phase where it stands, so the project is read. A phase that calls a script of its own is not found. */
function placeOfPhase(env: FlutterSettings): { afterEmbedding?: boolean; wired?: boolean } {
  const file = env.PROJECT_FILE_PATH && projectFileIn(env.PROJECT_FILE_PATH);
  if (!file) return {};
  const targets = scriptsByTarget(readText(file), file).map((scripts) =>
    scripts.map(withoutComments).join("\n"),
  );
  const answers = new Set(
    targets
      .filter((text) => text.includes("--compress-only"))
      .map((text) => flutterCalls(text.slice(0, text.indexOf("--compress-only"))))
      .map((earlier) => earlier.some(({ step }) => step === "embed")),
  );
  return {
    afterEmbedding: answers.size === 1 ? answers.has(true) : undefined,
    wired: targets.flatMap(ownCalls).some(({ flags }) => !flags.includes("--compress-only")),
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
