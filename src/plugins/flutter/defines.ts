import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import coerce from "semver/functions/coerce.js";
import type { Build } from "../../core/build.ts";
import type { Pubspec } from "../../dart/project/pubspec.ts";
import { readYamlFile } from "../../dart/project/yaml-file.ts";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { BuildError, UsageError } from "../../system/diagnostics/diagnostic.ts";

type Section = Readonly<Record<string, unknown>>;
type Environment = Readonly<Record<string, string | undefined>>;

/** The experiments that the framework itself tests for. Flutter offers them on neither stable nor beta. */
const FEATURES = [
  { id: "windowing", setting: "enable-windowing", variable: "FLUTTER_WINDOWING" },
  {
    id: "accessibility_evaluations",
    setting: "enable-accessibility-evaluations",
    variable: "FLUTTER_ACCESSIBILITY_EVALUATIONS",
  },
];

/** `section` is the pubspec's `flutter` map. */
export function addFlutterDefines(build: Build, sdk: FlutterSdk, section: Section): void {
  const { defines, options } = build;
  const reserved = { ...reservedDefines(sdk, section, options.env), ...appVersionDefines(build, sdk) };
  for (const [name, value] of Object.entries(reserved)) {
    // Xcode and Gradle pass these back in, so the right value is no fault.
    if (defines[name] !== undefined && defines[name] !== value) {
      throw new UsageError({
        code: "define-reserved",
        message: `${name} is set by Flutter, and cannot be defined as "${defines[name]}".`,
        hint: name.startsWith("FLUTTER_BUILD_")
          ? "Set it with --build-name or --build-number, or as the pubspec's version."
          : "Give your define another name. The app reads Flutter's own through FlutterVersion.",
      });
    }
    if (value !== undefined) defines[name] = value;
  }
  Object.assign(defines, moduleDefines(build.project.pubspec));
  const flavor = options.flavor ?? defines.FLUTTER_APP_FLAVOR ?? defaultFlavor(section, build);
  if (flavor !== undefined) defines.FLUTTER_APP_FLAVOR = flavor;
}

export function isModule(pubspec: Pubspec | undefined): boolean {
  return Boolean(Object(pubspec?.document.flutter).module);
}

/** Without this define, the guard that `init` adds to a module for add-to-app does not compile. */
export function moduleDefines(pubspec: Pubspec | undefined): Record<string, string> {
  return isModule(pubspec) ? { "dart-build.configured": "true" } : {};
}

function defaultFlavor(section: Section, { project }: Build): string | undefined {
  const flavor = section["default-flavor"] ?? undefined;
  if (flavor === undefined || typeof flavor === "string") return flavor;
  throw new BuildError({
    code: "flavor-invalid",
    message: `flutter.default-flavor is ${JSON.stringify(flavor)}, which is not the name of a flavor.`,
    hint: "Name one flavor, in quotes if it looks like a number.",
    location: readYamlFile(join(project.root, "pubspec.yaml")).locate("flutter", "default-flavor"),
  });
}

/** What Flutter tells every app about its build. The names are reserved, also where the value is absent. */
function reservedDefines(
  { version, release }: FlutterSdk,
  section: Section,
  env: Environment,
): Record<string, string | undefined> {
  const isReleased = release.channel === "stable" || release.channel === "beta";
  return {
    FLUTTER_VERSION: version,
    FLUTTER_CHANNEL: release.channel,
    FLUTTER_GIT_URL: release.repositoryUrl,
    FLUTTER_FRAMEWORK_REVISION: release.frameworkRevision.slice(0, 10),
    FLUTTER_ENGINE_REVISION: release.engineRevision.slice(0, 10),
    FLUTTER_DART_VERSION: release.dartSdkVersion,
    FLUTTER_ENABLED_FEATURE_FLAGS: (!isReleased && enabledFeatures(section, env).join(",")) || undefined,
  };
}

/** Flutter 3.47 and later tell the app its version. Before that the names are free, and only the flags set them. */
function appVersionDefines({ options, project }: Build, sdk: FlutterSdk): Record<string, string | undefined> {
  const isReserved = (coerce(sdk.version)?.compare("3.47.0") ?? -1) >= 0;
  const version = project.pubspec?.document.version;
  const [name, number] = isReserved && typeof version === "string" ? version.split("+") : [];
  const defines = {
    FLUTTER_BUILD_NAME: options.buildName ?? name,
    FLUTTER_BUILD_NUMBER: options.buildNumber ?? number,
  };
  return Object.fromEntries(Object.entries(defines).filter(([, value]) => isReserved || value !== undefined));
}

/** The pubspec decides first, then `flutter config`, then the environment. */
function enabledFeatures(section: Section, env: Environment): string[] {
  const project: Section = Object(section.config);
  const machine = machineSettings(env);
  return FEATURES.filter(
    ({ setting, variable }) =>
      (project[setting] ?? machine?.[setting] ?? env[variable]?.toLowerCase() === "true") === true,
  ).map(({ id }) => id);
}

/** What `flutter config` has stored. */
export function machineSettings(env: Environment): Section | undefined {
  const home = (process.platform === "win32" ? env.APPDATA : env.HOME) ?? homedir();
  const folder = env.XDG_CONFIG_HOME ?? join(home, ".config", "flutter");
  const file = [join(home, ".flutter_settings"), join(folder, "settings")].find((path) => existsSync(path));
  // It is JSON, and so also YAML.
  return file === undefined ? undefined : readYamlFile(file).value;
}
