import { readFileSync, writeFileSync } from "node:fs";
import * as z from "zod/mini";
import {
  type Build,
  BuildError,
  definePlugin,
  type Kernel,
  type Plugin,
  parseOptions,
  Stage,
  type Verdict,
} from "../../api.ts";
import { checkPlatform } from "./platform-check.ts";
import { KernelTransformer } from "./transformer.ts";

/** Runs the `transformKernel` hook between the front end and the whole-program transformations. */
export function transforms(options?: Record<string, never>): Plugin {
  parseOptions("transforms", z.strictObject({}), options);
  return definePlugin({
    name: "transforms",
    incremental: true,
    apply({ hooks }) {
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

async function transform(kernel: Kernel, build: Build): Promise<Kernel> {
  if (kernel.state === "optimized") {
    throw new BuildError({
      code: "transform-too-late",
      message: "The kernel has been tree-shaken already, so it cannot be transformed.",
      hint: "A plugin that replaces the front end must return its kernel before the whole-program transformations.",
    });
  }
  await checkPlatform(kernel.platform, build);
  const keys = build.transforms.map(({ plugin, cacheKey }) => [plugin, cacheKey]);
  const cache = keys.every(([, key]) => key !== undefined) && !build.options.dumpKernel && !build.options.hot;
  const file = await build.step({
    name: "transforms",
    cache,
    inputs: {
      "the kernel": kernel.file,
      "the platform libraries": kernel.platform,
      "the transforms": keys,
      // Taps are handed the build. One that makes no promise may look at any of it, so targets do not share its run.
      "the build": [build.mode, build.defines, cache ? build.target.os : build.target.name],
    },
    async run(step) {
      const transformer = await transformerFor(kernel, build);
      const { bytes, reports } = await transformer.apply(readFileSync(kernel.file.path), {
        incremental: kernel.delta,
        build,
      });
      for (const { plugin, places, libraries } of reports) {
        const message = `${plugin} changed ${count(places, "place", "places")} in ${count(libraries, "library", "libraries")}.`;
        build.report({
          code: "transform-applied",
          severity: "info",
          message,
          plugin,
          hook: "transformKernel",
        });
      }
      build.describe("transforms", reports);
      writeFileSync(step.path("app.dill"), bytes);
      return step.output("app.dill");
    },
  });
  return { ...kernel, file };
}

/** A delta is transformed with the earlier results in view, so a hot builder keeps one transformer for all its passes. */
async function transformerFor({ platform }: Kernel, build: Build): Promise<KernelTransformer> {
  const transformer = new KernelTransformer(build, platform.path);
  if (!build.options.hot) return transformer;
  const kept = await build.keep("transformer", platform, () => ({
    transformer,
    settle: (verdict: Verdict) => transformer[verdict](),
  }));
  return kept.transformer;
}
