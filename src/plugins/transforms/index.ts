import { readFileSync, writeFileSync } from "node:fs";
import * as z from "zod/mini";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build, KernelTransform } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import type { Verdict } from "../../core/resident.ts";
import type { PreviousRun } from "../../kernel/internal.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { Suspects } from "./folded-branches.ts";
import { checkPlatform, checkPlatformWhileWaiting } from "./platform-check.ts";
import type { TransformReport } from "./run-transform.ts";
import type { KernelTransformer } from "./transformer.ts";

/** Runs the `transformKernel` hook between the front end and the whole-program transformations. */
export function transforms(options?: Record<string, never>): Plugin {
  parseOptions("transforms", z.strictObject({}), options);
  return definePlugin({
    name: "transforms",
    incremental: true,
    apply({ hooks }) {
      hooks.compileKernel.tap({ name: "transforms", stage: Stage.prepare }, (_, build) => {
        if (build.transforms.length > 0 && !build.reloading) checkPlatformWhileWaiting(build);
      });
      hooks.compileKernel.tapPromise(
        { name: "transforms", stage: Stage.transform },
        async (kernel, build) => {
          if (kernel && build.transforms.length > 0) return transform(kernel, build);
          if (build.options.dumpKernel) {
            build.report({
              code: "nothing-to-dump",
              severity: "warning",
              message: "--dump-kernel wrote nothing, because no plugin transforms the kernel.",
              hint: 'To read a library, build with --until kernel and run "dart-build inspect <file> --print <library>".',
            });
          }
          return kernel;
        },
      );
    },
  });
}

const count = (number: number, one: string, many: string): string => `${number} ${number === 1 ? one : many}`;

interface Transformed {
  readonly file: HashedFile;
  /** Which of its parts came from which libraries, if the transforms work library by library. */
  readonly record: HashedFile | undefined;
  readonly suspects?: Suspects;
}

async function previousRun(step: StepContext): Promise<PreviousRun | undefined> {
  const { file, record } = (await step.previous<Transformed>()) ?? {};
  return (
    file &&
    record && { bytes: readFileSync(file.path), record: JSON.parse(readFileSync(record.path, "utf8")) }
  );
}

function report(reports: readonly TransformReport[], build: Build): void {
  for (const [index, { plugin, places, libraries }] of reports.entries()) {
    const { rule } = build.transforms[index] as KernelTransform;
    // Equal messages are shown once, so those of two uses must differ.
    const isAmbiguous =
      build.transforms.filter((other) => other.plugin === plugin && other.rule === rule).length > 1;
    build.report({
      code: "transform-applied",
      severity: "info",
      message: [
        `${plugin} changed ${count(places, "place", "places")} in ${count(libraries, "library", "libraries")}.`,
        ...(rule ? [`Rule: ${rule}.`] : []),
        ...(isAmbiguous ? [`It is transform ${index + 1}.`] : []),
      ].join(" "),
      plugin,
      hook: "transformKernel",
    });
  }
  build.describe("transforms", reports);
}

async function transform(kernel: Kernel, build: Build): Promise<Kernel> {
  if (kernel.state === "optimized") {
    throw new BuildError({
      code: "transform-too-late",
      message: "The kernel has been tree-shaken already, so it cannot be transformed.",
      hint: "A plugin that replaces the front end must return its kernel before the whole-program transformations.",
    });
  }
  // A delta follows a whole kernel with the same platform.
  if (!kernel.delta) await checkPlatform(kernel.platform, build);
  const { transforms, options } = build;
  const isKeyed = transforms.every(({ cacheKey }) => cacheKey !== undefined) && !options.hot;
  const cache = isKeyed && !options.dumpKernel;
  const isByLibrary = isKeyed && transforms.every(({ perLibrary }) => perLibrary);
  const { file, suspects = {} } = await build.step<Transformed>({
    name: "transforms",
    cache,
    inputs: {
      "the kernel": kernel.file,
      "the platform libraries": kernel.platform,
      "the transforms": transforms.map(({ run: _, ...settings }) => settings),
      // A transform without a cacheKey may read anything of the build, so each target runs it for itself.
      "the build": [build.mode, build.defines, cache ? build.target.os : build.target.name],
    },
    evolving: ["the kernel"],
    async run(step) {
      const transformer = await transformerFor(kernel, build);
      const { bytes, reports, record, suspects } = await transformer.apply(
        readFileSync(kernel.file.path),
        build,
        {
          isDelta: kernel.delta,
          byLibrary: isByLibrary ? { previous: cache ? await previousRun(step) : undefined } : undefined,
        },
      );
      report(reports, build);
      writeFileSync(step.path("app.dill"), bytes);
      if (record) writeFileSync(step.path("record.json"), JSON.stringify(record));
      return { file: step.output("app.dill"), record: record && step.output("record.json"), suspects };
    },
  });
  if (build.compileAllBranches && Object.keys(suspects).length > 0) {
    const { checkBranches } = await import("./folded-branches.ts");
    await checkBranches(suspects, kernel.file, await build.compileAllBranches(), build);
  }
  return { ...kernel, file };
}

/** A delta is transformed with the earlier results in view, so a hot builder keeps one transformer for all its passes. */
async function transformerFor({ platform }: Kernel, build: Build): Promise<KernelTransformer> {
  const transformer = new (await import("./transformer.ts")).KernelTransformer(platform.path);
  if (!build.options.hot) return transformer;
  const kept = await build.keep("transformer", platform, () => ({
    transformer,
    settle: (verdict: Verdict) => transformer[verdict](),
  }));
  return kept.transformer;
}
