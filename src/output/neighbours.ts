import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Bundle } from "../core/artifacts.ts";
import { mayHaveMain } from "../dart/project/main-function.ts";
import { isFile } from "../system/files/paths.ts";
import { status } from "../system/files/status.ts";
import { MANIFEST, type Manifest, type ManifestFile, readManifest } from "./manifest.ts";
import { fullName } from "./place.ts";

const SIDE_MANIFEST = /^manifest\..+\.json$/;

/** A manifest in an output folder, under the name that it has there. */
export interface Listed extends Manifest {
  readonly name: string;
}

/** The manifest of a program that is about to be put in a folder. */
export interface Incoming extends Manifest {
  /** Its package's folder, if it has just been built. */
  readonly packageRoot?: string | undefined;
  /** Whether it has just been built, and goes to a folder inside its package. */
  readonly inOwnPackage?: boolean;
}

/** The programs that an output folder holds, as seen from one that is about to be put there. */
export interface Occupants {
  /** That program's own earlier builds, and those of its package whose name, entry point or `main` is gone. */
  readonly own: readonly Listed[];
  /** Other programs, whose files can stay where they are. */
  readonly staying: readonly Listed[];
  /** Other programs that have another file at one of its paths. */
  readonly clashing: readonly Listed[];
}

/** `manifest.json` is the last built program's. Another's has its entry point in its name. */
export function sideManifest(manifest: Manifest): string {
  return `manifest.${fullName(manifest)}.json`;
}

export function manifestsIn(dir: string): Listed[] {
  const names = status(dir)?.isDirectory() ? readdirSync(dir) : [];
  return names
    .filter((name) => name === MANIFEST || SIDE_MANIFEST.test(name))
    .flatMap((name): Listed[] => {
      const manifest = readManifest(dir, name);
      return manifest && (name === MANIFEST || name === sideManifest(manifest))
        ? [{ ...manifest, name }]
        : [];
    });
}

export function occupantsOf(dir: string, incoming: Incoming): Occupants {
  const listed = manifestsIn(dir);
  const wanted = new Map(incoming.files.map((file) => [file.path, contentOf(file)]));
  const clashes = ({ files }: Manifest): boolean =>
    files.some((file) => wanted.has(file.path) && wanted.get(file.path) !== contentOf(file));
  const others = listed.filter(
    (manifest) => !isSameProgram(manifest, incoming) && !isGone(manifest, incoming),
  );
  return {
    own: listed.filter((manifest) => !others.includes(manifest)),
    staying: others.filter((manifest) => !clashes(manifest)),
    clashing: others.filter(clashes),
  };
}

/** An older manifest names no entry point. It is another program's if it has the same format under another name. */
export function isSameProgram(manifest: Manifest, incoming: Manifest): boolean {
  if (manifest.program) return JSON.stringify(manifest.program) === JSON.stringify(incoming.program);
  const [[before], [now]] = [manifest.targets, incoming.targets];
  return before?.format !== now?.format || before?.artifact === now?.artifact;
}

/** Whether a manifest is of the incoming program's package, and no program will be built under its names again. */
function isGone(manifest: Manifest, { program: built, packageRoot, inOwnPackage }: Incoming): boolean {
  const { program, folder, inOtherPackage } = manifest;
  if (!program || !built || !packageRoot) return false;
  const entry = join(packageRoot, program.entry);
  const pubspec = { name: built.package, file: join(packageRoot, "pubspec.yaml") };
  // Only a bytecode module needs no `main`.
  const isModule = manifest.targets.some(({ format }) => format === "bytecode");
  const hasEntry = (): boolean => isFile(entry) && (isModule || mayHaveMain(entry, pubspec));
  if (program.package === built.package) return !hasEntry();
  // What a package wrote inside itself under another name is from before it was renamed. 0.1.0 did not say who wrote where.
  const wasRenamed = inOwnPackage === true && !inOtherPackage && folder !== undefined;
  return wasRenamed && (program.entry === built.entry || !hasEntry());
}

function contentOf(file: ManifestFile): string {
  return "symlink" in file ? `link to ${file.symlink}` : file.sha256;
}

/** The files of a program in `dir`, as a bundle for the folder `directory`. */
export function bundleOf({ files }: Manifest, dir: string, directory: string): Bundle {
  const entries = files.map(({ path, ...file }) =>
    "symlink" in file
      ? { path, symlink: file.symlink }
      : {
          path,
          executable: file.executable,
          file: { kind: "file", path: join(dir, path), digest: file.sha256, size: file.bytes } as const,
        },
  );
  return { directory, artifacts: {}, entries };
}
