import { existsSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { MODES, type Mode } from "../../targets/target.ts";
import { type FlutterSettings, invalidSetting } from "../settings.ts";

/** What Xcode's environment asks for. */
export interface XcodeSettings {
  readonly mode: Mode;
  readonly macos: boolean;
  readonly targets: readonly string[];
  /** As Xcode spells them. */
  readonly architectures: readonly string[];
  /** `BUILT_PRODUCTS_DIR`, where Flutter's embedding phase looks. */
  readonly products: string;
  /** The folder of the Xcode project. */
  readonly sourceRoot: string;
  readonly projectRoot: string;
  /** What frameworks are signed with now. On macOS the real identity is used later, as they are embedded. */
  readonly identity: string;
  /** What the frameworks inside the app are signed with. */
  readonly finalIdentity: string;
}

/** For each of Xcode's platforms, the target of each architecture. */
const TARGETS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  iphoneos: { arm64: "ios-arm64" },
  iphonesimulator: { arm64: "ios-simulator", x86_64: "ios-simulator" },
  macosx: { arm64: "macos-arm64", x86_64: "macos-x64" },
};

export function readXcodeSettings(env: FlutterSettings): XcodeSettings {
  const products = resolve(required(env, "BUILT_PRODUCTS_DIR"));
  const sourceRoot = resolve(env.SOURCE_ROOT || required(env, "SRCROOT"));
  const platform =
    env.PLATFORM_NAME ||
    basename(required(env, "SDKROOT"))
      .toLowerCase()
      .replace(/[\d.]*\.sdk$/, "");
  const byArchitecture = TARGETS[platform];
  if (!byArchitecture)
    throw invalidSetting(
      `Flutter has no engine for the platform "${platform}".`,
      "Build for iOS, its simulator or macOS.",
    );
  const architectures = required(env, "ARCHS").split(/\s+/);
  const targets = architectures.map((architecture) => {
    const target = byArchitecture[architecture];
    if (target) return target;
    throw invalidSetting(
      `Flutter has no engine for ${architecture} on ${platform}.`,
      `Limit ARCHS to ${Object.keys(byArchitecture).join(" and ")}.`,
    );
  });
  const macos = platform === "macosx";
  const finalIdentity = (env.CODE_SIGNING_REQUIRED !== "NO" && env.EXPANDED_CODE_SIGN_IDENTITY) || "-";
  return {
    mode: modeOf(env),
    macos,
    targets,
    architectures,
    products,
    sourceRoot,
    projectRoot: resolve(sourceRoot, env.FLUTTER_APPLICATION_PATH || ".."),
    identity: macos ? "-" : finalIdentity,
    finalIdentity,
  };
}

function required(env: FlutterSettings, name: string): string {
  const value = env[name]?.trim();
  if (value) return value;
  throw invalidSetting(
    `${name} is not set.`,
    '"dart-build xcode" is for a Run Script phase. Elsewhere, use "dart-build release --target ios-arm64".',
  );
}

function modeOf(env: FlutterSettings): Mode {
  const name = env.FLUTTER_BUILD_MODE || required(env, "CONFIGURATION");
  const mode = MODES.find((candidate) => name.toLowerCase().includes(candidate));
  if (mode) return mode;
  throw invalidSetting(
    `"${name}" does not say whether this is a release, profile or debug build.`,
    "Set FLUTTER_BUILD_MODE in that configuration's build settings.",
  );
}

/** `Release-staging` means the flavor `staging` if a scheme has that name. `FLAVOR` is only as fresh as Flutter's last run. */
export function flavorOf(env: FlutterSettings, sourceRoot: string): string | undefined {
  const configuration = env.CONFIGURATION ?? "";
  const suffix = configuration.split(configuration.includes("-") ? "-" : " ")[1]?.toLowerCase();
  const scheme = suffix && schemesIn(sourceRoot).find((name) => name.toLowerCase() === suffix);
  return scheme || env.FLAVOR || undefined;
}

/** The shared and the personal schemes of the projects and workspaces in a folder. */
function schemesIn(folder: string): string[] {
  const children = (path: string, pattern: RegExp): string[] =>
    (existsSync(path) ? readdirSync(path) : [])
      .filter((name) => pattern.test(name))
      .map((name) => join(path, name));
  return children(folder, /\.(xcodeproj|xcworkspace)$/)
    .flatMap((project) => [
      join(project, "xcshareddata"),
      ...children(join(project, "xcuserdata"), /\.xcuserdatad$/),
    ])
    .flatMap((data) => children(join(data, "xcschemes"), /\.xcscheme$/))
    .map((file) => basename(file, ".xcscheme"));
}
