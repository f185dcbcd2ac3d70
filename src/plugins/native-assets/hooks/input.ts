import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "../../../cache/steps/step.ts";
import type { Build } from "../../../core/build.ts";
import type { CTools } from "../../../dart/linker/c-tools.ts";
import { readYamlFile } from "../../../dart/project/yaml-file.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import { readText } from "../../../system/files/text.ts";
import { knownSecrets } from "../../../system/secrets.ts";
import type { Settings } from "../index.ts";
import { linkingEnabled, type PackageHook } from "./find.ts";
import { CODE_ASSET } from "./output.ts";

/** Most user-defines are paths and switches, which a message must be able to show. */
const SECRET_NAME = /token|secret|password|key|auth|credential|licen[cs]e/i;

const DEFAULT_ANDROID_API = 24;
/** Flutter asks for no older iOS or macOS than this. */
const OLDEST_APPLE_VERSION = 13;

/** The `config` of a hook's input. */
export function configFor(hook: PackageHook, build: Build, settings: Settings, cc?: CTools): Json {
  const { os, cpu, simulator } = build.target;
  const minOS = Number.parseInt(build.target.snapshot(build.sdks).minOS ?? "0", 10);
  const target_version = Math.max(minOS, OLDEST_APPLE_VERSION);
  const code_assets = {
    ...(os === "android" && { android: { target_ndk_api: settings.androidApi ?? minSdkOf(build) } }),
    ...(os === "ios" && { ios: { target_sdk: simulator ? "iphonesimulator" : "iphoneos", target_version } }),
    ...(os === "macos" && { macos: { target_version } }),
    c_compiler: cc && { ...cc },
    link_mode_preference: "dynamic",
    target_architecture: cpu,
    target_os: os,
  };
  return {
    build_asset_types: [CODE_ASSET],
    extensions: { code_assets },
    linking_enabled: hook.kind === "build" ? linkingEnabled(build) : undefined,
  };
}

/** Outside Gradle, only a plain number in the app's script can be known. */
function minSdkOf(build: Build): number {
  const scripts = ["build.gradle.kts", "build.gradle"].map((name) =>
    join(build.project.root, "android", "app", name),
  );
  for (const script of scripts) build.track(script);
  const script = scripts.find(existsSync);
  const [, level] = (script && /^\s*minSdk(?:Version)?[ \t=(]+(\d+)/m.exec(readText(script))) || [];
  return level ? Number(level) : DEFAULT_ANDROID_API;
}

/** The `user_defines` of a hook's input: its package's part of the workspace's pubspec. */
export function userDefinesFor(hook: PackageHook, { project }: Build): Json {
  if (!project.pubspec) return {};
  const file = join(project.workspaceRoot, "pubspec.yaml");
  let value: unknown = file === project.pubspec.file ? project.pubspec.document : readYamlFile(file).value;
  const keys = ["hooks", "user_defines", hook.package.name];
  for (const [depth, key] of keys.entries()) {
    value = Object.hasOwn(value as object, key) ? (value as Record<string, unknown>)[key] : undefined;
    if (value === undefined || value === null) return {};
    if (typeof value === "object" && !Array.isArray(value)) continue;
    const path = keys.slice(0, depth + 1);
    throw new BuildError({
      code: "user-defines-invalid",
      message: `"${path.join(".")}" must be a map.`,
      hint: `Write hooks: { user_defines: { ${hook.package.name}: { key: value } } }.`,
      location: readYamlFile(file).locate(...path),
    });
  }
  const texts = Object.entries(value as object).filter(
    ([name, text]) => SECRET_NAME.test(name) && typeof text === "string",
  );
  knownSecrets.addDefines(Object.fromEntries(texts));
  return { workspace_pubspec: { base_path: file, defines: value as Json } };
}
