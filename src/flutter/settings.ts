import { resolve } from "node:path";
import type { BuildOptions, PluginEntry } from "../builds.ts";
import { Stage } from "../core/hooks.ts";
import { definePlugin, type Plugin } from "../core/plugin.ts";
import { parseDefine } from "../dart/project/defines.ts";
import { isInFlutterProject } from "../dart/project/project.ts";
import { FrontendArguments } from "../plugins/frontend/index.ts";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { isOwnDefine, refuseOtherStarter } from "./starter.ts";
import { SIDE_OUTPUTS, WHOLE_PROGRAM, wholeProgramArgs } from "./whole-program.ts";

/** Flutter's build settings, under the names that they have in Xcode. The Gradle script uses the same. */
export type FlutterSettings = Readonly<Record<string, string | undefined>>;

const UNSUPPORTED = {
  LOCAL_ENGINE:
    'Name its tools with "genSnapshot" and "runtime" in the config, or use Flutter\'s own build step.',
  CODE_SIZE_DIRECTORY: 'Leave out --analyze-size, and run "dart-build size".',
};

/** gen_snapshot's flags that write a file of their own, which a cached run would not. */
const SIDE_OUTPUT =
  /^--(save.debugging.info|write.v8.snapshot.profile.to|trace.precompiler.to|loading.unit.manifest)=/;
const NAME_MAP = /^--save.obfuscation.map=/;

/** The build reads these from the SDK, since the values in the build settings may be stale. */
const VERSION_DEFINE = /^FLUTTER_(VERSION|CHANNEL|GIT_URL|FRAMEWORK_REVISION|ENGINE_REVISION|DART_VERSION)$/;

/** Turns Flutter's build settings into options. A setting that is switched on overrides the config; one that is off does not, except `TREE_SHAKE_ICONS`. */
export function optionsFrom(
  settings: FlutterSettings,
  cwd: string,
  flavor: string | undefined,
): BuildOptions {
  for (const [name, hint] of Object.entries(UNSUPPORTED)) if (settings[name]) throw unsupported(name, hint);
  // Our own starter is for hot reload. This build runs the transforms without it.
  refuseOtherStarter(settings.FRONTEND_SERVER_STARTER_PATH);
  requireFlutterProject(cwd);
  const snapshotFlags = list(settings.EXTRA_GEN_SNAPSHOT_OPTIONS);
  const sideOutput = snapshotFlags.find((flag) => SIDE_OUTPUT.test(flag));
  if (sideOutput)
    throw unsupported(sideOutput, 'Use --split-debug-info for symbols, and "dart-build size" for sizes.');

  const defines = decodeDefines(settings.DART_DEFINES).filter(
    ([key]) => !VERSION_DEFINE.test(key) && !isOwnDefine(key) && !(flavor && key === "FLUTTER_APP_FLAVOR"),
  );
  // Flutter passes on --build-name and --build-number as defines.
  const { FLUTTER_BUILD_NAME, FLUTTER_BUILD_NUMBER } = Object.fromEntries(defines);
  const deferred = settings.DEFERRED_COMPONENTS;
  const plugins: PluginEntry[] = [
    deferred ? ["assets", { mergeDeferredComponents: deferred === "false" }] : undefined,
    settings.MIN_SDK_VERSION
      ? ["native-assets", { androidApi: Number(settings.MIN_SDK_VERSION) }]
      : undefined,
    snapshotFlags.includes("--no-strip") && ["aot", { strip: false }],
    extraArguments(settings, cwd),
  ];
  return {
    cwd,
    // `flutter test integration_test` writes its entry point to a temporary folder.
    project: cwd,
    // `flutter pub get` would rewrite the plugin registrants under the native build.
    pub: false,
    config: settings.DART_BUILD_CONFIG || undefined,
    entry: settings.FLUTTER_TARGET || undefined,
    entries: [],
    format: "bundle",
    flavor,
    buildName: FLUTTER_BUILD_NAME || undefined,
    buildNumber: FLUTTER_BUILD_NUMBER || undefined,
    treeShakeIcons: settings.TREE_SHAKE_ICONS === "true" ? undefined : false,
    defines: Object.fromEntries(defines),
    obfuscate: settings.DART_OBFUSCATION === "true" || undefined,
    splitDebugInfo: settings.SPLIT_DEBUG_INFO || undefined,
    plugins,
  };
}

/** Checked first, because the build's own error would only say that the target has no tools. */
function requireFlutterProject(dir: string): void {
  if (isInFlutterProject(dir)) return;
  throw invalidSetting(
    `${dir} is not in a Flutter project.`,
    "Check FLUTTER_APPLICATION_PATH, or the source in Gradle's flutter block.",
  );
}

function extraArguments(settings: FlutterSettings, cwd: string): Plugin {
  const frontEnd = FrontendArguments.parse(list(settings.EXTRA_FRONT_END_OPTIONS)).without(...SIDE_OUTPUTS);
  const given = list(settings.EXTRA_GEN_SNAPSHOT_OPTIONS);
  const snapshot = given.filter((flag) => flag !== "--no-strip" && !NAME_MAP.test(flag));
  const nameMap = given.findLast((flag) => NAME_MAP.test(flag))?.replace(NAME_MAP, "");
  const untracked = settings.TRACK_WIDGET_CREATION === "false";
  return definePlugin({
    name: "flutter-settings",
    apply({ hooks, options }) {
      hooks.run.tap({ name: "flutter-settings", stage: Number.NEGATIVE_INFINITY }, ({ packages }) => {
        if (packages.file === undefined)
          throw invalidSetting("The app's packages have not been fetched.", 'Run "flutter pub get".');
      });
      if (options.until)
        throw unsupported('"until"', "Take it out of the config: the app needs the whole build.");
      hooks.toolArgs.tap("flutter-settings", (args, tool, build) => {
        if (tool === "gen_snapshot") return args.toSpliced(1, 0, ...snapshot);
        if (tool === "gen_kernel" && args.includes("--aot"))
          return args.toSpliced(-1, 0, ...wholeProgramArgs(frontEnd, build));
        if (tool !== "frontend_server") return args;
        return args
          .filter((arg) => !untracked || !/^--track-(widget-creation|creation-locations)$/.test(arg))
          .toSpliced(-1, 0, ...frontEnd.without(...WHOLE_PROGRAM).words);
      });
      hooks.assemble.tap({ name: "flutter-settings", stage: Stage.finish }, (library, build) => {
        if (nameMap && library?.obfuscationMap) build.emit(resolve(cwd, nameMap), library.obfuscationMap);
      });
    },
  });
}

function list(text: string | undefined): string[] {
  return (text ?? "")
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

function decodeDefines(text: string | undefined): [string, string][] {
  return list(text).map((item, index) => {
    const define = Buffer.from(item, "base64").toString();
    if (/^[\w+/-]+={0,2}$/.test(item) && define.indexOf("=") > 0) return parseDefine(define);
    // The item itself stays out of the message: defines hold secrets.
    throw invalidSetting(
      `Item ${index + 1} of DART_DEFINES is not key=value in base64.`,
      'Have Flutter write it, with "flutter build <platform> --config-only --dart-define=key=value".',
    );
  });
}

export function invalidSetting(message: string, hint: string): UsageError {
  return new UsageError({ code: "build-setting-invalid", message, hint });
}

function unsupported(what: string, hint: string): UsageError {
  return new UsageError({
    code: "build-setting-unsupported",
    message: `dart-build cannot honour ${what} in this build.`,
    hint,
  });
}
