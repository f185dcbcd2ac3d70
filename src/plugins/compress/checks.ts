import { type Build, UsageError } from "../../api.ts";
import { linkerFor } from "./step.ts";

/** An executable is the usual default, and it cannot be compressed. */
export function chooseFormat(build: Build): void {
  if (build.format === "exe" && build.options.format === undefined) build.format = "aot";
}

/** Refuses, before anything is compiled, a build whose output could not be compressed or would not start. */
export async function checkBuild(build: Build): Promise<void> {
  if (!build.precompiled) {
    build.report({
      code: "compress-no-snapshot",
      // One config serves every mode, and nobody ships a debug build.
      severity: build.mode === "debug" ? "info" : "warning",
      message: `A ${build.mode} build in the format "${build.format}" has no AOT snapshot, so nothing is compressed.`,
    });
    return;
  }
  const obstacle = loaderWithoutInitializers(build);
  if (obstacle) {
    throw new UsageError({
      code: "compress-no-initializers",
      message: `${obstacle.loader} runs no initializers, so compressed data would never be inflated.`,
      hint: obstacle.hint ?? "Build this target without compression: --no-compress overrides the config.",
    });
  }
  if (build.options.until !== "kernel" && !build.options.dryRun) await linkerFor(build);
}

/** Those that hand the library to Dart's own loader, rather than to the system's. */
function loaderWithoutInitializers({ target, format }: Build): { loader: string; hint?: string } | undefined {
  if (target.embedder === "flutter") {
    const isDesktop = target.os === "linux" || target.os === "windows";
    return isDesktop
      ? { loader: `Flutter's engine for ${target.os} loads the app with Dart's own loader, which` }
      : undefined;
  }
  if (target.os !== "linux")
    return { loader: `On ${target.os}, dartaotruntime loads ELF with Dart's own loader, which` };
  if (format !== "exe") return undefined;
  return {
    loader: "An executable loads its snapshot with Dart's own loader, which",
    hint: "Use --format aot, and run the result with dartaotruntime.",
  };
}
