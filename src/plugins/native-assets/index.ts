import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { type Build, definePlugin, type Kernel, type NativeAsset, type Plugin, Stage } from "../../api.ts";

/** Ships prebuilt native libraries in `lib/` beside a plain Dart program, and tells its VM where they are. */
export function nativeAssets(): Plugin {
  const applies = (build: Build): boolean =>
    build.target.embedder === "dart" && build.nativeAssets.length > 0;
  return definePlugin({
    name: "native-assets",
    apply({ hooks }) {
      hooks.compileKernel.tapPromise(
        { name: "native-assets", stage: Stage.optimize - 1 },
        async (kernel, build) => (kernel && applies(build) ? addMapping(kernel, build) : kernel),
      );
      hooks.package.tap({ name: "native-assets", stage: Stage.transform }, (_, build) => {
        if (!applies(build)) return;
        for (const asset of build.nativeAssets) {
          if (asset.link === "bundled") build.emit(shippedPath(asset.path), build.file(asset.path));
        }
      });
    },
  });
}

function shippedPath(library: string): string {
  return `lib/${basename(library)}`;
}

function lookup(asset: NativeAsset): string[] {
  if (asset.link === "bundled") return ["relative", shippedPath(asset.path)];
  return asset.link === "system" ? ["system", asset.name] : [asset.link];
}

/** The VM reads the mapping from a small library of its own, which gen_kernel makes from JSON. */
async function addMapping(kernel: Kernel, build: Build): Promise<Kernel> {
  const tool = build.sdks.dart.genKernel;
  const assets = Object.fromEntries(build.nativeAssets.map((asset) => [asset.id, lookup(asset)]));
  const mapping = {
    "format-version": [1, 0, 0],
    "native-assets": { [`${build.target.os}_${build.target.cpu}`]: assets },
  };
  const file = await build.step({
    name: "native-assets",
    supportsDryRun: true,
    inputs: {
      gen_kernel: tool.files.map((path) => build.file(path)),
      "the kernel": kernel.file,
      "the native assets": mapping,
    },
    async run(step) {
      writeFileSync(step.path("mapping.yaml"), JSON.stringify(mapping));
      const args = [
        "--platform",
        kernel.platform.path,
        "--native-assets",
        step.path("mapping.yaml"),
        "--output",
        step.path("mapping.dill"),
      ];
      await step.exec({ ...tool, args });
      appendFileSync(step.stage(kernel.file, "app.dill"), readFileSync(step.output("mapping.dill").path));
      return step.output("app.dill");
    },
  });
  return { ...kernel, file };
}
