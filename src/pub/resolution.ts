import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BuildError } from "../diagnostics/diagnostic.ts";
import { type PackageConfig, packageConfigPath, readPackageConfig } from "../project/package-config.ts";
import { isFile } from "../project/paths.ts";
import type { Project } from "../project/project.ts";

/** The files that decide what `pub get` writes. Some may not exist. */
export function resolutionInputs(project: Project, packages: PackageConfig): string[] {
  const own = [project.root, project.workspaceRoot].flatMap((root) =>
    ["pubspec.yaml", "pubspec_overrides.yaml"].map((name) => join(root, name)),
  );
  const dependencies = packages.all.map(({ root }) => join(root, "pubspec.yaml"));
  return [...new Set([...own, join(project.workspaceRoot, "pubspec.lock"), ...dependencies])];
}

/**
 * The project's packages, unless `pub get` has to run first. Copying a checkout scrambles timestamps, so
 * contents that were once seen to be resolved are remembered, and timestamps only decide new contents.
 */
export function readResolvedPackages(project: Project): PackageConfig | undefined {
  const file = packageConfigPath(project);
  if (!project.pubspec) return readPackageConfig(file);
  let packages: PackageConfig;
  try {
    packages = readPackageConfig(file);
  } catch (error) {
    if (error instanceof BuildError) return undefined;
    throw error;
  }
  if (!packages.file) return undefined;
  // Another tool's package config is not pub's to replace.
  if (packages.generator !== "pub") return packages;
  if (packages.get(project.name)?.root !== project.root) return undefined;
  if (!packages.all.every(({ root }) => isFile(join(root, "pubspec.yaml")))) return undefined;

  const stamp = stampPath(project);
  if (isFile(stamp) && readFileSync(stamp, "utf8") === fingerprint(project, packages)) return packages;
  const resolvedAt = statSync(file).mtimeMs;
  const inputs = [...resolutionInputs(project, packages), stamp].filter(isFile);
  if (inputs.some((input) => statSync(input).mtimeMs > resolvedAt)) return undefined;
  markResolved(project, packages);
  return packages;
}

export function markResolved(project: Project, packages: PackageConfig): void {
  try {
    mkdirSync(dirname(stampPath(project)), { recursive: true });
    writeFileSync(stampPath(project), fingerprint(project, packages));
  } catch {
    // A read-only checkout still builds; it is judged by timestamps each time.
  }
}

function stampPath(project: Project): string {
  return join(project.workspaceRoot, ".dart_tool", "dart_build", `${project.name}.resolved`);
}

function fingerprint(project: Project, packages: PackageConfig): string {
  const hash = createHash("sha256");
  for (const file of [packageConfigPath(project), ...resolutionInputs(project, packages)]) {
    hash.update(isFile(file) ? readFileSync(file) : "").update("\0");
  }
  return hash.digest("hex");
}
