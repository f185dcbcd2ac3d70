import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Build } from "../core/build.ts";
import type { HookName } from "../core/hooks.ts";
import type { Outline } from "../core/outline.ts";
import type { AotOptions } from "../plugins/aot/index.ts";
import { optimizeFlags } from "../plugins/aot/optimize.ts";
import type { FrontendOptions } from "../plugins/frontend/index.ts";
import type { NativeAssetsOptions } from "../plugins/native-assets/index.ts";
import type { SizeOptions } from "../plugins/size/index.ts";
import type { TfaOptions } from "../plugins/tfa/index.ts";
import type { WebOptions } from "../plugins/web/index.ts";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { manualPage } from "../system/installation.ts";
import { targetNames } from "../targets/names.ts";
import type { AppConfig } from "./app-config.ts";
import type { FlutterSettings } from "./settings.ts";
import { builtInOptions, CONFIG_KEYS, changesTo, type SettingChanges } from "./step-settings.ts";

/** A setting of the config that a build by Flutter's own step would go without. */
export interface Ignored {
  /** As `allowIgnored` spells it. */
  readonly name: string;
  /** What would apply it. */
  readonly remedy: string;
}

const REPLACE_STEP = `Have dart-build replace Flutter's step, as ${manualPage("integration.md")} shows.`;
const WIRE = 'Run "dart-build init --wire".';

/** Flutter's step does the work that follows the kernel, so these hooks are never called. */
const LATE_HOOKS: readonly HookName[] = ["genSnapshot", "assemble", "package", "combine", "verify", "done"];

/** Those of them that a build for the web would call. */
const WEB_HOOKS: readonly HookName[] = ["package", "combine", "verify", "done"];

/** The built-ins whose work Flutter's step does even if the config switches them off. */
const ALWAYS_DONE = ["flutter", "assets", "native-assets"];

/** What no build setting can make Flutter's step do. `chosen` is what Flutter was asked to build. */
export function ignoredByStep(
  outline: Outline,
  platform: string,
  chosen: {
    readonly flavor: string | undefined;
    readonly defaultFlavor: string | undefined;
    readonly hasDefaultEntry: boolean;
  },
): Ignored[] {
  const { options, config, tapping } = outline;
  const hasCode = options.mode !== "debug";
  const isApple = platform === "ios" || platform === "macos";
  const aot = builtInOptions<AotOptions>(outline, "aot");
  const size = builtInOptions<SizeOptions>(outline, "size");
  const native = builtInOptions<NativeAssetsOptions>(outline, "native-assets");
  const namesTool = (paths: typeof options.genSnapshot): boolean =>
    typeof paths === "object" ? options.targets.some((target) => target in paths) : paths !== undefined;
  // Flutter chooses the CPUs. A misspelt target may mean this platform.
  const budgets = size?.budgets?.filter(
    ({ target }) => !target || target.startsWith(`${platform}-`) || !targetNames.includes(target),
  );
  const hooks: HookName[] = ["resolveNativeAssets", ...(hasCode ? LATE_HOOKS : [])];
  const needWholeBuild = [
    options.nativeAssets !== undefined && "nativeAssets",
    hasCode && namesTool(options.genSnapshot) && "genSnapshot",
    namesTool(options.runtime) && "runtime",
    hasCode && isApple && (aot?.route ?? aot?.minOS?.[platform]) && "aot",
    platform === "android" && native?.androidApi && "native-assets",
    (budgets?.length || size?.save || size?.html) && "size",
    ...ALWAYS_DONE.filter((name) => !builtInOptions(outline, name)),
    ...hooks.flatMap((hook) => tapping(hook).map(({ name, builtIn }) => !builtIn && name)),
  ].filter((name) => typeof name === "string");

  const ignored = [...new Set(needWholeBuild)].map((name) => ({ name, remedy: REPLACE_STEP }));
  if (config.flavor && !chosen.flavor && config.flavor !== chosen.defaultFlavor) {
    const inPubspec = `"default-flavor: ${config.flavor}" in the pubspec's "flutter" section`;
    const remedy = ["linux", "windows"].includes(platform)
      ? `Put ${inPubspec}.`
      : `Give Flutter --flavor ${config.flavor} or, for a command without that flag, put ${inPubspec}.`;
    ignored.push({ name: "flavor", remedy });
  }
  if (config.entry && chosen.hasDefaultEntry && resolve(options.baseDir, config.entry) !== options.entry)
    ignored.push({ name: "entry", remedy: `Give Flutter --target ${config.entry}.` });
  return ignored;
}

/** What is lost besides the transforms where Flutter compiles a native app with its own compiler. */
export function ignoredByCompiler({ options, tapping }: Outline): Ignored[] {
  const hasCode = options.mode !== "debug";
  const optionsOf = <Options>(name: string): Partial<Options> =>
    tapping("compileKernel").find((each) => each.builtIn && each.name === name)?.options ?? {};
  const {
    typeFlow = true,
    protobufTreeShaker,
    deleteToString,
    keepClassNames,
  } = optionsOf<TfaOptions>("tfa");
  return named(
    "dart-build has no way into the compiler of this command.",
    optionsOf<FrontendOptions>("frontend").experiments?.length && "frontend",
    hasCode && (!typeFlow || protobufTreeShaker || deleteToString?.length || keepClassNames?.length) && "tfa",
    optimizeFlags({ options, precompiled: hasCode }).genKernel.length && "optimize",
    options.buildName && "buildName",
    options.buildNumber && "buildNumber",
    tapping("toolArgs").some(({ builtIn }) => !builtIn) && "toolArgs",
  );
}

/** Flutter's step runs gen_snapshot itself. Only a call shows whether a tap of `toolArgs` is meant for that tool. */
export async function refuseSnapshotArgs(build: Build): Promise<void> {
  const usual = ["--deterministic", "--snapshot_kind=app-aot-elf", "--elf=app.so", "--strip", "app.dill"];
  if (isDeepStrictEqual(await build.toolArgs("gen_snapshot", usual), usual)) return;
  const remedy = `A plugin changes the arguments of gen_snapshot. ${REPLACE_STEP}`;
  refuseIgnored({ options: build.options, platform: build.target.os }, [{ name: "toolArgs", remedy }]);
}

/** What no flag can make Flutter's build for the web do. It has no machine code, so the settings for that do not count. */
export function ignoredOnWeb(outline: Outline, defaultFlavor: string | undefined): Ignored[] {
  const { options, config, tapping } = outline;
  const ships = options.mode !== "debug";
  const size = builtInOptions<SizeOptions>(outline, "size");
  const web = builtInOptions<WebOptions>(outline, "web");
  const budgets = size?.budgets?.filter(({ target }) => !target || options.targets.includes(target));
  const hasFlags = web?.dart2js?.length || web?.dart2wasm?.length || web?.shipSourceMaps;
  return [
    ...named(
      "Flutter has no flavors on the web.",
      config.flavor && config.flavor !== defaultFlavor && "flavor",
    ),
    ...named("For symbols, give Flutter --source-maps.", ships && options.splitDebugInfo && "splitDebugInfo"),
    ...named("Use Flutter's own flags for the compilers.", hasFlags && "web"),
    ...named(
      "Flutter puts the site together by itself.",
      (budgets?.length || size?.save || size?.html) && "size",
      ...["flutter", "assets"].filter((name) => !builtInOptions(outline, name)),
      ...(ships ? WEB_HOOKS : []).flatMap((hook) =>
        tapping(hook).map(({ name, builtIn }) => !builtIn && name),
      ),
    ),
  ];
}

/** A plain `flutter build web` applies nothing of the config, and its guard cannot see Flutter's flags. */
export function notInPlainWebBuild({ options, config, step, ignored }: AppConfig): Ignored[] {
  const isDebug = options.mode === "debug";
  const needLauncher = named(
    isDebug ? 'Build or run with "dart-build flutter".' : 'Build with "dart-build flutter build web".',
    Object.keys(options.defines).length > 0 && "defines",
    config.entry && resolve(options.baseDir, config.entry) !== options.entry && "entry",
    options.buildName && "buildName",
    options.buildNumber && "buildNumber",
    step.keepIcons && "treeShakeIcons",
  );
  return [...needLauncher, ...(isDebug ? ignored.filter(mattersInWebRun) : ignored)];
}

/** What runs in a browser does not ship, so it needs no setting but those that change what the app does. */
export function mattersInWebRun({ name }: Ignored): boolean {
  return name === "flavor";
}

/** The settings that share a remedy. Each is its name if the config has it, and else a falsy value. */
function named(remedy: string, ...names: (string | 0 | false | undefined)[]): Ignored[] {
  return [...new Set(names)].flatMap((name) => (name ? { name, remedy } : []));
}

/** For a step that dart-build did not start, and whose build settings it therefore cannot change. */
export function notPassed({ step }: AppConfig, given: FlutterSettings): Ignored[] {
  return (Object.keys(changesTo(given, step)) as (keyof SettingChanges)[]).map((setting) => ({
    name: CONFIG_KEYS[setting],
    remedy: 'Build with "dart-build flutter build".',
  }));
}

/** For a native build that has no step for compression. */
export function notCompressed({ compress, options, platform }: AppConfig): Ignored[] {
  if (!compress || options.mode === "debug") return [];
  const remedy = ["linux", "windows"].includes(platform)
    ? `Flutter's engine for ${platform} cannot load a compressed app.`
    : WIRE;
  return [{ name: "compress", remedy }];
}

type Configured = Pick<AppConfig, "options" | "platform">;

export function mayIgnore({ options, platform }: Configured, name: string): boolean {
  return (
    options.allowIgnored?.some((allowed) => allowed === name || allowed === `${name}:${platform}`) ?? false
  );
}

/** Throws unless the config accepts the loss of each. */
export function refuseIgnored(app: Configured, ignored: readonly Ignored[]): void {
  const refused = ignored.filter(({ name }) => !mayIgnore(app, name));
  if (refused.length === 0) return;
  const names = refused.map(({ name }) => name);
  const allowed = names.map((name) =>
    name === "compress" || app.platform === "web" ? `"${name}:${app.platform}"` : `"${name}"`,
  );
  const remedies = [...new Set(refused.map(({ remedy }) => remedy))];
  throw new UsageError({
    code: "setting-not-applied",
    message: `Flutter's own step would build the app without these settings of the config: ${names.join(", ")}.`,
    hint: `${remedies.join(" ")} To go on without them, put allowIgnored: [${allowed.join(", ")}] in the config.`,
    location: app.options.configFile ? { file: app.options.configFile } : undefined,
  });
}
