import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { isFile, isInside } from "../../system/files/paths.ts";
import { status } from "../../system/files/status.ts";
import { type PackageConfig, packageConfigPath, readPackageConfig } from "../project/package-config.ts";
import type { Project } from "../project/project.ts";

/** The SDKs that packages are resolved for. */
export interface SdkVersions {
  /** A dry run may not be able to ask. */
  readonly dart: string | undefined;
  readonly flutter: { readonly root: string; readonly version: string } | undefined;
}

/** `doubtful` means that pub ran last for someone else, and a file may have been replaced or removed since. */
export type Verdict = "current" | "doubtful" | "stale";

/** The files that decide what `pub get` writes. Some may not exist. */
export function resolutionInputs(project: Project, packages: PackageConfig): string[] {
  const own = ownRoots(project, packages).flatMap((root) =>
    ["pubspec.yaml", "pubspec_overrides.yaml"].map((name) => join(root, name)),
  );
  const dependencies = packages.all.map(({ root }) => join(root, "pubspec.yaml"));
  return [...new Set([...own, lockfilePath(project), ...dependencies])];
}

export function lockfilePath(project: Project): string {
  return join(project.workspaceRoot, "pubspec.lock");
}

/** The packages whose overrides count. In a workspace, also the folders that a glob could make members. */
function ownRoots(project: Project, packages: PackageConfig): string[] {
  const { root, workspaceRoot, pubspec } = project;
  if (root === workspaceRoot && !pubspec?.document.workspace) return [root];
  const members = packages.all.map((each) => each.root).filter((each) => isInside(workspaceRoot, each));
  const parents = new Set(
    members.filter((member) => member !== workspaceRoot).map((member) => dirname(member)),
  );
  const siblings = [...parents]
    .flatMap((parent) => (status(parent) ? readdirSync(parent).map((name) => join(parent, name)) : []))
    .filter((folder) => isFile(join(folder, "pubspec.yaml")));
  return [root, workspaceRoot, ...siblings.sort()];
}

/** What is on disk of a project's resolution, and whether `pub get` would give the same answer today. */
export class Resolution {
  /** Undefined if the package config is missing or damaged. */
  readonly packages: PackageConfig | undefined;
  readonly #stamp: string;
  #remembered = false;

  constructor(
    private readonly project: Project,
    private readonly sdks: SdkVersions,
  ) {
    this.#stamp = join(project.workspaceRoot, ".dart_tool", "dart_build", `${project.name}.resolved`);
    try {
      const packages = readPackageConfig(packageConfigPath(project));
      this.packages = packages.file ? packages : undefined;
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
    }
  }

  /** Copying a checkout scrambles timestamps, so contents are remembered, and timestamps only judge new ones. */
  judge(): Verdict {
    const { project, packages } = this;
    if (!packages) return "stale";
    // Another tool's package config is not pub's to replace.
    if (packages.origin.generator !== "pub") return "current";
    if (packages.get(project.name)?.root !== project.root) return "stale";
    this.#remembered =
      isFile(this.#stamp) && readFileSync(this.#stamp, "utf8") === this.#fingerprint(packages);
    if (this.#remembered) return "current";

    const required = [lockfilePath(project), ...packages.all.map(({ root }) => join(root, "pubspec.yaml"))];
    if (!required.every(isFile) || !this.#isForTheseSdks(packages)) return "stale";
    const resolvedAt = status(packageConfigPath(project))?.mtimeMs ?? 0;
    const inputs = resolutionInputs(project, packages);
    if ([...inputs, this.#stamp].some((path) => (status(path)?.mtimeMs ?? 0) > resolvedAt)) return "stale";
    // A file that was moved into place keeps its old time, and one that was removed shows only in its folder's.
    // The file system's clock ticks every few milliseconds, so an equal time may be a later one.
    const traces = [...inputs, ...ownRoots(project, packages)];
    return traces.some((path) => (status(path)?.ctimeMs ?? 0) >= resolvedAt) ? "doubtful" : "current";
  }

  /** Notes that the files, as they are now, have been resolved. */
  remember(): void {
    if (this.packages?.origin.generator === "pub" && !this.#remembered)
      this.#writeStamp(this.#fingerprint(this.packages));
  }

  /** Makes the next build resolve again, whatever the timestamps say. */
  distrust(): void {
    this.#writeStamp("");
  }

  #writeStamp(text: string): void {
    try {
      mkdirSync(dirname(this.#stamp), { recursive: true });
      writeFileSync(this.#stamp, text);
    } catch {
      // A read-only checkout still builds; it is judged by timestamps each time.
    }
  }

  #isForTheseSdks({ origin }: PackageConfig): boolean {
    const { dart = origin.dartVersion, flutter } = this.sdks;
    if (origin.dartVersion !== dart) return false;
    if (!flutter) return true;
    const { flutterRoot, flutterVersion } = origin;
    const root = flutterRoot && status(flutterRoot) && realpathSync(flutterRoot);
    return root === flutter.root && flutterVersion === flutter.version;
  }

  #fingerprint(packages: PackageConfig): string {
    const { project, sdks } = this;
    const files = [packageConfigPath(project), ...resolutionInputs(project, packages)];
    return `${JSON.stringify(sdks)}\n${digestFiles(files)}`;
  }
}

export function digestFiles(files: readonly string[]): string {
  const hash = createHash("sha256");
  for (const file of files) hash.update(isFile(file) ? readFileSync(file) : "\0absent").update("\0");
  return hash.digest("hex");
}
