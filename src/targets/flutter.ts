import { join } from "node:path";
import coerce from "semver/functions/coerce.js";
import type { FlutterSdk } from "../dart/sdk/flutter-sdk.ts";
import { type Cpu, EXE, hostOs } from "../system/host.ts";
import { dartKernel } from "./dart.ts";
import { genSnapshotAt, type KernelSettings, type Mode, type Sdks, type Target } from "./target.ts";

function flutterKernel(sdks: Sdks, mode: Mode): KernelSettings {
  if (!sdks.flutter) return dartKernel(sdks, mode);
  const defines = { "dart.vm.profile": `${mode === "profile"}`, "dart.vm.product": `${mode === "release"}` };
  return {
    platform: sdks.flutter.platformKernel[mode],
    compilerTarget: "flutter",
    defaultDefines: mode === "release" ? {} : defines,
    fixedDefines: mode === "release" ? defines : {},
    frontendArgs: [
      ...(mode === "debug" ? ["--enable-asserts"] : []),
      ...(mode === "release" ? [] : [trackingFlag(sdks.flutter)]),
    ],
    deleteToString: mode === "debug" ? [] : ["dart:ui", "package:flutter"],
  };
}

/** Flutter has moved to the newer name, and Dart means to remove the older one. */
function trackingFlag({ release }: FlutterSdk): string {
  const isNew = (coerce(release.dartSdkVersion)?.compare("3.14.0") ?? -1) >= 0;
  return isNew ? "--track-creation-locations" : "--track-widget-creation";
}

/** What a target's row says. The paths are inside the folder of its mode, in Flutter's `artifacts/engine`. */
type Row = Pick<Target, "name" | "os" | "cpu" | "layout" | "snapshot"> &
  Partial<Pick<Target, "simulator" | "formats">> & {
    readonly folder: string;
    readonly compiler: string;
    readonly engine: string;
  };

function flutterTarget({ folder, compiler, engine, ...row }: Row): Target {
  const inCache = ({ flutter }: Sdks, mode: Mode, path: string): string =>
    join(
      flutter?.engineRoot ?? "<flutter>/bin/cache/artifacts/engine",
      mode === "debug" ? folder : `${folder}-${mode}`,
      path,
    );
  const desktop = row.os === "linux" || row.os === "windows";
  return {
    simulator: false,
    embedder: "flutter",
    runsHere: false,
    formats: { release: ["bundle"], profile: ["bundle"], debug: ["bundle"] },
    container: row.os === "ios" || row.os === "macos" ? "macho" : "elf",
    kernel: flutterKernel,
    genSnapshot: (sdks, mode) => genSnapshotAt(inCache(sdks, mode, compiler)),
    loader: () => (desktop ? "dart" : "system"),
    runtime: (sdks, mode) => sdks.flutter && inCache(sdks, mode, engine),
    ...row,
  };
}

/** For the few choices that Flutter's tool makes, and that no program can be asked about. */
export function isFlutterAtLeast(flutter: FlutterSdk | undefined, minor: number): boolean {
  const own = coerce(flutter?.version);
  // An SDK that is no release, such as a shallow clone, calls itself 0.0.0.
  return own?.major ? own.compare(`3.${minor}.0`) >= 0 : minor <= ASSUMED_MINOR;
}

/** The release that is followed when there is no other to follow. */
const ASSUMED_MINOR = 44;

function minimumOs({ flutter }: Sdks): { ios: string; macos: string } {
  if (isFlutterAtLeast(flutter, 47)) return { ios: "15.0", macos: "12.0" };
  return isFlutterAtLeast(flutter, 35) ? { ios: "13.0", macos: "10.15" } : { ios: "12.0", macos: "10.14" };
}

const FRAMEWORK = {
  cpuFlags: [],
  strip: true,
  libraryName: "@rpath/App.framework/App",
  rpaths: ["@executable_path/Frameworks", "@loader_path/Frameworks"],
};

function ios(name: string, cpu: Cpu, slice: string): Row {
  return {
    name,
    os: "ios",
    cpu,
    folder: "ios",
    compiler: "gen_snapshot_arm64",
    engine: `Flutter.xcframework/${slice}/Flutter.framework/Flutter`,
    snapshot: (sdks) => ({ ...FRAMEWORK, minOS: minimumOs(sdks).ios }),
    layout: {
      directory: name,
      library: "App.framework/App",
      assets: "App.framework/flutter_assets",
      nativeLibraries: "native_assets",
    },
  };
}

function macos(cpu: Cpu): Row {
  return {
    name: `macos-${cpu}`,
    os: "macos",
    cpu,
    folder: "darwin-x64",
    compiler: `gen_snapshot_${cpu}`,
    engine: "FlutterMacOS.xcframework/macos-arm64_x86_64/FlutterMacOS.framework/Versions/A/FlutterMacOS",
    snapshot: (sdks) => ({
      ...FRAMEWORK,
      minOS: minimumOs(sdks).macos,
      symbolsName: `darwin-${cpu === "x64" ? "x86_64" : cpu}`,
    }),
    layout: {
      directory: "macos",
      library: "App.framework/Versions/A/App",
      assets: "App.framework/Versions/A/Resources/flutter_assets",
      nativeLibraries: "native_assets",
    },
  };
}

function android(cpu: Cpu, abi: string, cpuFlags: readonly string[] = []): Row {
  return {
    name: `android-${cpu}`,
    os: "android",
    cpu,
    folder: `android-${cpu}`,
    compiler: `${hostOs === "macos" ? "darwin" : hostOs}-x64/gen_snapshot${EXE}`,
    engine: "flutter.jar",
    snapshot: ({ flutter }) => ({
      cpuFlags,
      // From 3.44 Gradle strips the library, and an app bundle needs the symbols that it takes out.
      strip: !isFlutterAtLeast(flutter, 44),
      compressedPointers: cpu !== "arm",
      libraryName: "libapp.so",
    }),
    layout: {
      directory: "android",
      library: `jniLibs/${abi}/libapp.so`,
      assets: "flutter_assets",
      nativeLibraries: `jniLibs/${abi}`,
    },
  };
}

function desktop(os: "linux" | "windows", cpu: Cpu): Row {
  const name = `${os}-${cpu}`;
  const [compiler, engine, library] =
    os === "linux"
      ? ["gen_snapshot", "libflutter_linux_gtk.so", "lib/libapp.so"]
      : ["gen_snapshot.exe", "flutter_windows.dll", "app.so"];
  return {
    name,
    os,
    cpu,
    folder: name,
    compiler,
    engine,
    snapshot: () => ({ cpuFlags: [], strip: true }),
    layout: { directory: name, library, assets: "flutter_assets", nativeLibraries: "native_assets" },
  };
}

export function flutterTargets(sdkCpu: Cpu): Target[] {
  const simulatorCpu = hostOs === "macos" ? sdkCpu : "arm64";
  const rows: readonly Row[] = [
    ios("ios-arm64", "arm64", "ios-arm64"),
    {
      ...ios("ios-simulator", simulatorCpu, "ios-arm64_x86_64-simulator"),
      simulator: true,
      formats: { debug: ["bundle"] },
    },
    android("arm64", "arm64-v8a"),
    android("arm", "armeabi-v7a", ["--no-sim-use-hardfp", "--no-use-integer-division"]),
    android("x64", "x86_64"),
    macos("arm64"),
    macos("x64"),
    desktop("linux", "x64"),
    desktop("linux", "arm64"),
    desktop("windows", "x64"),
    desktop("windows", "arm64"),
  ];
  return rows.map(flutterTarget);
}
