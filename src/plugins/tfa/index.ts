import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { provideRecordedUses, wantsRecordedUses } from "../../core/recorded-uses.ts";

export interface TfaOptions {
  /** Type flow analysis: tree shaking and devirtualisation. Default: true. */
  typeFlow?: boolean;
  /** Remove unused fields from protobuf messages. Default: false. */
  protobufTreeShaker?: boolean;
  /** Packages, such as `package:my_app`, whose `toString` methods are deleted. */
  deleteToString?: readonly string[];
  /** Classes whose subtypes keep their names under obfuscation. */
  keepClassNames?: readonly string[];
  /** Whether a name in those two lists may match nothing. Default: false. */
  optional?: boolean;
}

const packageUri = z
  .string()
  .check(z.regex(/^(package|dart):\w+$/, 'Expected a package such as "package:my_app"'));
const Options = z.strictObject({
  typeFlow: z._default(z.boolean(), true),
  protobufTreeShaker: z._default(z.boolean(), false),
  deleteToString: z._default(z.array(packageUri), []),
  keepClassNames: z._default(z.array(z.string()), []),
  optional: z._default(z.boolean(), false),
});

/** Links the platform in and runs the SDK's whole-program transformations. */
export function tfa(options?: TfaOptions): Plugin {
  const settings = parseOptions("tfa", Options, options);
  return definePlugin({
    name: "tfa",
    incremental: true,
    options,
    apply({ hooks }) {
      hooks.compileKernel.tapPromise({ name: "tfa", stage: Stage.optimize }, async (kernel, build) => {
        if (kernel?.state !== "unlinked") return kernel;
        const { deleteToString, keepClassNames, optional } = settings;
        if (
          deleteToString.length + keepClassNames.length > 0 &&
          !optional &&
          !kernel.delta &&
          !build.options.dryRun
        )
          await (await import("./names.ts")).checkNames({ deleteToString, keepClassNames }, kernel, build);
        if (!build.precompiled) return kernel;
        const args = transformationArgs(settings, build);
        const { exeWriter, until } = build.options;
        // `dart compile` always runs these transformations itself, and they can only run once.
        const delegated =
          build.format === "exe" &&
          build.target.runsHere &&
          exeWriter === "dart-compile" &&
          until !== "kernel";
        return delegated ? linkOnly(kernel, args, build) : optimize(kernel, args, build);
      });
    },
  });
}

function transformationArgs(settings: z.infer<typeof Options>, build: Build): string[] {
  const { deleteToString } = build.target.kernel(build.sdks, build.mode);
  return [
    settings.typeFlow ? "--tfa" : "--no-tfa",
    ...(settings.protobufTreeShaker ? ["--protobuf-tree-shaker-v2"] : []),
    ...[...new Set([...deleteToString, ...settings.deleteToString])].map(
      (uri) => `--delete-tostring-package-uri=${uri}`,
    ),
    ...settings.keepClassNames.map((name) => `--keep-class-names-implementing=${name}`),
  ];
}

/** Kernel files link by concatenation. */
function link({ platform, file }: Kernel, step: StepContext): string {
  if (step.dryRun) return step.path("linked.dill");
  const linked = step.stage(platform, "linked.dill");
  appendFileSync(linked, readFileSync(file.path));
  return linked;
}

async function linkOnly(kernel: Kernel, pendingArgs: readonly string[], build: Build): Promise<Kernel> {
  const file = await build.step({
    name: "link",
    supportsDryRun: true,
    inputs: { "the kernel": kernel.file, "the platform libraries": kernel.platform },
    run: (step) => step.output(link(kernel, step)),
  });
  return { ...kernel, file, state: "linked", pendingArgs };
}

async function optimize(kernel: Kernel, transformations: readonly string[], build: Build): Promise<Kernel> {
  const tool = build.sdks.dart.genKernel;
  const { compilerTarget } = build.target.kernel(build.sdks, build.mode);
  const args = [`--target=${compilerTarget}`, "--aot", "--target-os", build.target.os, ...transformations];
  // Before Dart 3.12 the list is experimental, and has another format.
  const recordsUses =
    wantsRecordedUses(build) && (build.options.dryRun || !/^3\.(\d|1[01])\./.test(await build.dartVersion()));
  const { file, recordedUses } = await build.step({
    name: "tfa",
    supportsDryRun: true,
    inputs: {
      gen_kernel: tool.files.map((path) => build.file(path)),
      "the kernel": kernel.file,
      "the platform libraries": kernel.platform,
      "the tfa options": args,
      "whether uses are recorded": recordsUses,
    },
    remote: ["gen_kernel", "the platform libraries"],
    async run(step) {
      const files = [
        "--platform",
        kernel.platform.path,
        "--from-dill",
        // A path with a colon is taken for a URI, so it must be one.
        pathToFileURL(link(kernel, step)).href,
        "--output",
        step.path("app.dill"),
      ];
      const uses = step.path("recorded_uses.json");
      if (recordsUses) {
        const { recordedUsesOption } = await import("../../dart/recorded-uses.ts");
        files.push(`--${recordedUsesOption(build.sdks.dart)}=${uses}`);
      }
      const outputs = ["app.dill", ...(recordsUses ? [uses] : [])];
      // gen_kernel insists on a source file, and does not read it.
      await step.exec({ ...tool, args: [...args, ...files, "unused.dart"], outputs });
      // A plugin may have sent the list elsewhere, through `toolArgs`.
      const recorded = recordsUses && (step.dryRun || existsSync(uses));
      return { file: step.output("app.dill"), recordedUses: recorded ? step.output(uses) : undefined };
    },
  });
  provideRecordedUses(build, recordedUses);
  return { ...kernel, file, state: "optimized" };
}
