import { existsSync } from "node:fs";
import { join } from "node:path";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import { readJsonObject } from "../../system/files/json.ts";
import { type Cpu, EXE, hostOs } from "../../system/host.ts";
import { dartSdkAt } from "./dart-sdk.ts";
import { type FlutterSearch, locateFlutter } from "./flutter-search.ts";

/** What `flutter --version --machine` reports, and what apps read through `FlutterVersion`. */
export interface FlutterRelease {
  readonly channel: string;
  readonly repositoryUrl: string;
  readonly frameworkRevision: string;
  readonly engineRevision: string;
  readonly dartSdkVersion: string;
}

/** The programs and data that come with every Flutter SDK, whichever targets were downloaded. */
export interface FlutterHostFiles {
  readonly impellerc: string;
  readonly shaderLibrary: string;
  readonly fontSubset: string;
  readonly constFinder: string;
  readonly icuData: string;
  /** The two core snapshots that a debug engine starts from. */
  readonly vmSnapshot: string;
  readonly isolateSnapshot: string;
  readonly materialIcons: string;
}

/** A Flutter SDK and where things are in its cache. Flutter downloads on demand, so a path may not exist yet. */
export interface FlutterSdk {
  readonly root: string;
  /** Such as "3.44.0". */
  readonly version: string;
  readonly release: FlutterRelease;
  /** How it was found, in words that can follow "found through". */
  readonly foundThrough: string;
  /** The `flutter` command. */
  readonly executable: string;
  readonly dartSdkRoot: string;
  /** `bin/cache/artifacts/engine`, which has a folder for each target and mode. */
  readonly engineRoot: string;
  readonly host: FlutterHostFiles;
  /** The `platform_strong.dill` that each mode compiles against. */
  readonly platformKernel: Readonly<Record<"debug" | "profile" | "release", string>>;
}

/** Finds the Flutter SDK that a project is meant to be built with. Starts no program. */
export function findFlutterSdk(search: FlutterSearch): FlutterSdk {
  const { root, foundThrough } = locateFlutter(search);
  const cache = join(root, "bin", "cache");
  const executable = join(root, "bin", hostOs === "windows" ? "flutter.bat" : "flutter");
  const notReady = (reason: string): MissingToolError =>
    new MissingToolError({
      code: "flutter-sdk-not-ready",
      message: `The Flutter SDK at ${root}, found through ${foundThrough}, ${reason}.`,
      hint: `Run "${executable} precache" once, so that Flutter fills its cache.`,
    });

  const dartSdkRoot = join(cache, "dart-sdk");
  if (!existsSync(dartSdkRoot)) throw notReady("has not downloaded its Dart SDK");

  const recorded = readJsonObject(join(cache, "flutter.version.json"));
  const field = (name: string): string => {
    const value = recorded?.[name];
    if (typeof value !== "string") throw notReady(`has no "${name}" in bin/cache/flutter.version.json`);
    return value;
  };

  const engineRoot = join(cache, "artifacts", "engine");
  const platform = (folder: string): string => join(engineRoot, "common", folder, "platform_strong.dill");
  return {
    root,
    version: field("frameworkVersion"),
    release: {
      channel: field("channel"),
      repositoryUrl: field("repositoryUrl"),
      frameworkRevision: field("frameworkRevision"),
      engineRevision: field("engineRevision"),
      dartSdkVersion: field("dartSdkVersion"),
    },
    foundThrough,
    executable,
    dartSdkRoot,
    engineRoot,
    host: hostFiles(cache, join(engineRoot, hostFolder(dartSdkAt(dartSdkRoot).cpu))),
    platformKernel: {
      debug: platform("flutter_patched_sdk"),
      profile: platform("flutter_patched_sdk"),
      release: platform("flutter_patched_sdk_product"),
    },
  };
}

function hostFolder(cpu: Cpu): string {
  // Flutter keeps the Apple silicon tools under the Intel name.
  return hostOs === "macos" ? "darwin-x64" : `${hostOs}-${cpu}`;
}

function hostFiles(cache: string, folder: string): FlutterHostFiles {
  return {
    impellerc: join(folder, `impellerc${EXE}`),
    shaderLibrary: join(folder, "shader_lib"),
    fontSubset: join(folder, `font-subset${EXE}`),
    constFinder: join(folder, "const_finder.dart.snapshot"),
    icuData: join(folder, "icudtl.dat"),
    vmSnapshot: join(folder, "vm_isolate_snapshot.bin"),
    isolateSnapshot: join(folder, "isolate_snapshot.bin"),
    materialIcons: join(cache, "artifacts", "material_fonts", "MaterialIcons-Regular.otf"),
  };
}
