/** The files of `flutter_assets` that no pubspec declares. */
export const GENERATED = {
  assetManifest: "AssetManifest.bin",
  fontManifest: "FontManifest.json",
  nativeAssets: "NativeAssetsManifest.json",
  notices: "NOTICES.Z",
  kernel: "kernel_blob.bin",
  vmSnapshot: "vm_snapshot_data",
  isolateSnapshot: "isolate_snapshot_data",
} as const;

/**
 * The path in the bundle of the asset `key`. The framework asks the engine for the key as the path of a Dart
 * URI, and the engine does not decode it. Dart escapes a colon only where it could end a scheme.
 */
export function bundlePath(key: string): string {
  return encodeURI(key)
    .replace(/[#?]/g, encodeURIComponent)
    .replace(/^([a-z][a-z\d+.-]*):/i, "$1%3A");
}
