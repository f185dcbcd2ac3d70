import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { PortablePaths } from "../../cache/steps/portable.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { posixRelative } from "../../system/files/paths.ts";
import { ReachSchema, reachOf } from "./reach.ts";

/** A suite's kernel, in terms that are the same in every checkout. */
const FingerprintSchema = z.object({ digest: z.string(), reach: ReachSchema });
export type Fingerprint = z.infer<typeof FingerprintSchema>;

/** A debug kernel names its files by their real paths, so those are taken out of the digest. */
export function fingerprintOf({ file }: Kernel, build: Build): Promise<Fingerprint> {
  const { project, packages } = build;
  const roots = [{ name: "project", root: project.root }, ...packages.all].map(
    ({ name, root }, index) => [index ? `package:${name}` : name, pathToFileURL(root).href] as const,
  );
  return build.step({
    name: "digest the kernel",
    quiet: true,
    schema: FingerprintSchema,
    inputs: { kernel: file, roots },
    async run() {
      const { digestWith } = await import("../../kernel/binary/digest.ts");
      const { embeddedSources } = await import("../../dart/compiler/source-table.ts");
      const [kernel, paths] = [readFileSync(file.path), new PortablePaths(roots)];
      return {
        digest: digestWith(kernel, (text) => paths.encode(text)),
        reach: reachOf(embeddedSources(kernel), build),
      };
    },
  });
}

/**
 * The same, without a compile if any checkout has compiled these sources. That checkout's kernel is of no use here, since
 * it has other paths.
 */
export function recallFingerprint(compile: () => Promise<Kernel>, build: Build): Promise<Fingerprint> {
  const { project, packages, options, sdks, target, transforms } = build;
  const settings = target.kernel(sdks, build.mode);
  const portable = new PortablePaths([["project", pathToFileURL(project.root).href]]);
  return build.step({
    name: "recall the kernel's digest",
    quiet: true,
    schema: FingerprintSchema,
    inputs: {
      compiler: [...sdks.dart.frontendServer.files, settings.platform].map((path) => build.file(path)),
      // Steps with equal inputs take turns, and members often have suites of the same name.
      package: project.name,
      config: options.configFile && build.file(options.configFile),
      packages: packages.all.map(({ name, root, lib, languageVersion }) => [
        name,
        posixRelative(root, lib),
        languageVersion,
      ]),
      sources: [build.sourceUri(project.entry), ...build.sources].map((uri) => portable.encode(uri)),
      defines: build.defines,
      transforms: transforms.map(({ run: _, ...each }) => each),
      target: target.name,
    },
    run: async () => fingerprintOf(await compile(), build),
  });
}

export function runtimeOf(build: Build): unknown {
  const { target, sdks } = build;
  return [target.name, build.file(sdks.dart.runtime), sdks.flutter?.version];
}

/** The native code that a suite can call. */
export async function librariesOf(build: Build): Promise<unknown> {
  return (await build.resolveNativeAssets(build.kernel)).map((asset) =>
    asset.link === "bundled" ? [asset.id, build.file(asset.path)] : asset,
  );
}
