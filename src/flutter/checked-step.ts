/**
 * Whatever starts Flutter's step and has checked the config's settings for it tells the compiler so. The stamp cannot
 * say that, because Flutter keeps the defines in generated files for later builds in Xcode and CMake. Gradle keeps
 * none, and cannot give Flutter's task a variable, so its script uses a define.
 */
import type { FlutterSettings } from "./settings.ts";

export const CHECKED_DEFINE = "dart-build.checked";

export function markChecked(obfuscates: boolean): Record<string, string> {
  return { DART_BUILD_CHECKED: obfuscates ? "obfuscated" : "plain" };
}

const markOf = (defines: FlutterSettings): string | undefined =>
  defines[CHECKED_DEFINE] ?? process.env.DART_BUILD_CHECKED;

export function isChecked(defines: FlutterSettings): boolean {
  return Boolean(markOf(defines));
}

/** Whether Flutter is known to obfuscate the kernel that it asks for with these defines. */
export function isObfuscated(defines: FlutterSettings): boolean {
  return markOf(defines) === "obfuscated" || process.env.DART_OBFUSCATION === "true";
}
