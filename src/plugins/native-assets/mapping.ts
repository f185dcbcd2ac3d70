import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import type { Bundle, Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { NativeAsset } from "../../dart/project/native-assets.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { Target } from "../../targets/target.ts";
import { installName, librariesOf } from "./libraries.ts";

const MANIFEST = "NativeAssetsManifest.json";

/** Where each of these targets finds each asset. The kernel and Flutter's manifest hold the same JSON. */
function mappingOf(builds: readonly Build[]): string {
  const platforms = builds
    .filter(({ nativeAssets }) => nativeAssets.length > 0)
    .map((build) => {
      const libraries = librariesOf(build);
      const { target, nativeAssets } = build;
      const entries = nativeAssets.map((asset) => [
        asset.id,
        lookup(asset, libraries.get(asset.id)?.name, target),
      ]);
      return [`${target.os}_${target.cpu}`, Object.fromEntries(entries)] as const;
    })
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return JSON.stringify({ "format-version": [1, 0, 0], "native-assets": Object.fromEntries(platforms) });
}

function lookup(asset: NativeAsset, name: string | undefined, { layout, container }: Target): unknown[] {
  if (asset.link !== "bundled") return asset.link === "system" ? ["system", asset.name] : [asset.link];
  if (!layout) return ["relative", `lib/${name}`];
  // To Flutter's engine, "absolute" is whatever the system's loader can find. Under any name but its install name,
  // dyld would load a second copy of a framework that a rebuild has replaced.
  return ["absolute", container === "macho" ? installName(name as string) : name];
}

/** Without Flutter, the VM reads the mapping from a small library in the kernel. */
export async function addMapping(kernel: Kernel, build: Build): Promise<Kernel> {
  const mapping = await compileMapping(kernel.platform, build);
  const file = await build.step({
    name: "native-assets",
    supportsDryRun: true,
    inputs: { "the kernel": kernel.file, "the native assets": mapping },
    run(step) {
      appendFileSync(step.stage(kernel.file, "app.dill"), readFileSync(mapping.path));
      return step.output("app.dill");
    },
  });
  return { ...kernel, file };
}

/** A step of its own, so that an edit of the Dart code starts no gen_kernel for it. */
function compileMapping(platform: HashedFile, build: Build): Promise<HashedFile> {
  const tool = build.sdks.dart.genKernel;
  const mapping = mappingOf([build]);
  return build.step({
    name: "native assets mapping",
    quiet: true,
    supportsDryRun: true,
    inputs: { gen_kernel: tool.files.map((path) => build.file(path)), platform, mapping },
    async run(step) {
      const [source, output] = [step.path("mapping.yaml"), step.path("mapping.dill")];
      writeFileSync(source, mapping);
      const args = ["--platform", platform.path, "--native-assets", source, "--output", output];
      await step.exec({ ...tool, args });
      return step.output("mapping.dill");
    },
  });
}

/** Flutter's engine reads the mapping from `flutter_assets`, where Flutter puts one even if it is empty. */
export async function withManifest(bundle: Bundle, builds: readonly Build[]): Promise<Bundle> {
  const [first] = builds;
  if (!first?.sdks.flutter) return bundle;
  const folder = `${first.target.layout?.assets}/`;
  const wanted =
    builds.some(({ nativeAssets }) => nativeAssets.length > 0) ||
    bundle.entries.some(({ path }) => path.startsWith(folder));
  if (!wanted || bundle.entries.some(({ path }) => path === folder + MANIFEST)) return bundle;
  const mapping = mappingOf(builds);
  const file = await first.step({
    name: "native assets manifest",
    quiet: true,
    cache: false,
    supportsDryRun: true,
    run(step) {
      writeFileSync(step.path(MANIFEST), mapping);
      return step.output(MANIFEST);
    },
  });
  return { ...bundle, entries: [...bundle.entries, { path: folder + MANIFEST, file }] };
}
