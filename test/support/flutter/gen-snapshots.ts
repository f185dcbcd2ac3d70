import { type SassPlatform, sass } from "../sass.ts";
import type { GenSnapshotSettings } from "./stand-ins/gen-snapshot.ts";
import { installStandIn } from "./stand-ins/install.ts";

type Place = [path: string, os: GenSnapshotSettings["os"], cpu: GenSnapshotSettings["cpu"], SassPlatform];

const HOST = process.platform === "darwin" ? "darwin-x64" : "linux-x64";

const places = (mode: string): Place[] => [
  [`ios-${mode}/gen_snapshot_arm64`, "ios", "arm64", "darwin-arm64"],
  [`darwin-x64-${mode}/gen_snapshot_arm64`, "macos", "arm64", "darwin-arm64"],
  [`darwin-x64-${mode}/gen_snapshot_x64`, "macos", "x64", "linux-x64"],
  [`android-arm-${mode}/${HOST}/gen_snapshot`, "android", "arm", "android-arm"],
  [`android-arm64-${mode}/${HOST}/gen_snapshot`, "android", "arm64", "android-arm64"],
  [`android-x64-${mode}/${HOST}/gen_snapshot`, "android", "x64", "android-x64"],
  [`linux-arm64-${mode}/gen_snapshot`, "linux", "arm64", "linux-arm64"],
  [`linux-x64-${mode}/gen_snapshot`, "linux", "x64", "linux-x64"],
  [`windows-x64-${mode}/gen_snapshot.exe`, "windows", "x64", "android-x64"],
];

/**
 * Gives a test Flutter SDK a stand-in gen_snapshot for every target but Linux x64 in release mode, which has the
 * real one. Direct output needs clang and lld for the four-symbol layout and for macOS x64, and otherwise only Node.
 */
export async function installGenSnapshots(
  { root, dart }: { root: string; dart: { genSnapshot: string } },
  { route = "macho", layout = "two-symbol" }: Partial<Pick<GenSnapshotSettings, "route" | "layout">> = {},
) {
  for (const mode of ["profile", "release"] as const) {
    for (const [path, os, cpu, platform] of places(mode)) {
      if (path.startsWith("linux-x64-release")) continue;
      const source = (await sass(platform)).snapshot;
      const settings: GenSnapshotSettings = { source, os, cpu, mode, route, layout, real: dart.genSnapshot };
      installStandIn(root, `bin/cache/artifacts/engine/${path}`, "gen-snapshot", settings);
    }
  }
}
