import type { Build } from "../../core/build.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { linkerFor } from "./step.ts";

/** An executable is the usual default, and it cannot be compressed. */
export function chooseFormat(build: Build): void {
  if (build.format === "exe" && build.options.format === undefined) build.format = "aot";
}

/** Refuses, before anything is compiled, a build whose output could not be compressed or would not start. */
export async function checkBuild(build: Build): Promise<void> {
  if (!build.precompiled) {
    const code = "compress-no-snapshot";
    const lack = `A ${build.mode} build in the format "${build.format}" has no AOT snapshot`;
    if (build.mode !== "debug")
      throw new UsageError({
        code,
        message: `${lack} to compress.`,
        hint: "Use --format aot, or pass --no-compress.",
      });
    // One config serves every mode, and nobody ships a debug build.
    build.report({ code, severity: "info", message: `${lack}, so nothing is compressed.` });
    return;
  }
  if (build.target.loader(build.format) === "dart") throw noInitializers(build);
  if (build.options.until !== "kernel" && !build.options.dryRun) await linkerFor(build);
}

function noInitializers({ target }: Build): UsageError {
  const worksAsLibrary = target.loader("aot") === "system";
  const runtime = worksAsLibrary ? "An executable" : `On ${target.os}, Dart's runtime`;
  const subject = target.embedder === "flutter" ? `Flutter's engine for ${target.os}` : runtime;
  return new UsageError({
    code: "compress-no-initializers",
    message:
      `${subject} loads the snapshot with Dart's own loader, which runs no initializers, ` +
      "so compressed data would never be inflated.",
    hint: worksAsLibrary
      ? "Use --format aot, and run the result with dartaotruntime."
      : "Build this target without compression: --no-compress overrides the config.",
  });
}
