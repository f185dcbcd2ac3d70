import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Bundle } from "../core/artifacts.ts";
import type { Build } from "../core/build.ts";
import { isSafeRelative, posixRelative } from "../system/files/paths.ts";

export const MANIFEST = "manifest.json";
/** Lists the files of dart-build's that the manifest does not, such as all of them while they are being replaced. */
export const OWNED = ".dart-build-files.json";
const MANIFEST_VERSION = 1;

const path = z.string().check(z.refine(isSafeRelative));
const FileSchema = z.union([
  z.object({ path, sha256: z.string(), bytes: z.number(), executable: z.optional(z.boolean()) }),
  z.object({ path, symlink: z.string() }),
]);
export type ManifestFile = z.infer<typeof FileSchema>;

/** All that a later version must keep for this one to know which files are its own. */
const OwnershipSchema = z.object({ generator: z.literal("dart-build"), files: z.array(FileSchema) });

const ManifestSchema = z.extend(OwnershipSchema, {
  mode: z.catch(z.optional(z.string()), undefined),
  folder: z.catch(z.optional(z.string()), undefined),
  inOtherPackage: z.catch(z.optional(z.boolean()), undefined),
  program: z.catch(z.optional(z.object({ package: z.string(), entry: z.string() })), undefined),
  targets: z.catch(
    z.array(z.object({ target: z.optional(z.string()), format: z.string(), artifact: z.string() })),
    [],
  ),
});
export type Manifest = Omit<z.infer<typeof ManifestSchema>, "generator"> & { readonly text: string };

export function manifestFiles({ entries }: Bundle): ManifestFile[] {
  return entries
    .map((entry) =>
      "symlink" in entry
        ? { path: entry.path, symlink: entry.symlink }
        : {
            path: entry.path,
            sha256: entry.file.digest,
            bytes: entry.file.size,
            executable: entry.executable || undefined,
          },
    )
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** It holds no time and no absolute path, so equal builds have equal manifests. */
export function renderManifest(
  bundle: Bundle,
  { folder, inOtherPackage }: Pick<Manifest, "folder" | "inOtherPackage">,
  builds: readonly Build[],
  tools: Readonly<Record<string, string | undefined>>,
): string {
  const targets = builds.map(({ target, format, library }) => ({
    target: target.name,
    format,
    artifact: bundle.artifacts[target.name],
    buildId: library?.buildId,
  }));
  const project = builds[0]?.project;
  const manifest = {
    version: MANIFEST_VERSION,
    generator: "dart-build",
    mode: builds[0]?.mode,
    optimize: optimizeOf(builds),
    program: project && { package: project.name, entry: posixRelative(project.root, project.entry) },
    folder,
    inOtherPackage: inOtherPackage || undefined,
    buildId: targets.length === 1 ? targets[0]?.buildId : undefined,
    targets,
    tools,
    files: manifestFiles(bundle),
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

/** Absent for the default, and where the choice had no effect. */
function optimizeOf(builds: readonly Build[]): string | undefined {
  const { optimize } =
    builds.find(({ precompiled, options }) => precompiled && !options.fromSnapshot)?.options ?? {};
  return optimize === "default" ? undefined : optimize;
}

/** The text of a manifest whose files move to `folder`. */
export function movedManifest({ text }: Manifest, folder: string): string {
  return `${JSON.stringify({ ...JSON.parse(text), folder }, null, 2)}\n`;
}

export function renderOwned(files: readonly ManifestFile[], folder: string): string {
  return `${JSON.stringify({ version: MANIFEST_VERSION, generator: "dart-build", folder, files })}\n`;
}

export function parseManifest(text: string): Manifest {
  return { ...ManifestSchema.parse(JSON.parse(text)), text };
}

/** The manifest in `dir`, or the list called `name`, if dart-build wrote one there. */
export function readManifest(dir: string, name = MANIFEST): Manifest | undefined {
  try {
    return parseManifest(readFileSync(join(dir, name), "utf8"));
  } catch {
    return undefined;
  }
}
