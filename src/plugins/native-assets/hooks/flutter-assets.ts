import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import type { Build } from "../../../core/build.ts";
import { readYamlFile } from "../../../dart/project/yaml-file.ts";
import { hasChangedSince } from "../../../system/files/status.ts";
import type { PackageHook } from "./find.ts";

/** The paths of the Flutter assets of a build hook's package. The hook may write them, as those for shaders do. */
export function declaredAssets({ kind, package: { root } }: PackageHook, build: Build): string[] {
  if (!build.sdks.flutter || kind !== "build") return [];
  const { assets } = Object(readYamlFile(join(root, "pubspec.yaml")).value.flutter);
  const paths = Array.isArray(assets) ? assets.map((entry) => entry?.path ?? entry) : [];
  return paths.filter((path) => typeof path === "string").map((path) => resolve(root, path));
}

/** Those that the hook made. They are not in its result, so it must run again wherever they are missing. */
export function writtenAssets(hook: PackageHook, startedAt: number, build: Build): string[] {
  return declaredAssets(hook, build)
    .filter(existsSync)
    .flatMap((path) => (statSync(path).isFile() ? path : readdirSync(path).map((name) => join(path, name))))
    .filter(
      (path) => path.startsWith(join(hook.package.root, "build") + sep) || hasChangedSince(path, startedAt),
    );
}
