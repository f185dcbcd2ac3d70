import * as z from "zod/mini";
import type { Build } from "../../core/build.ts";
import { Stage } from "../../core/hooks.ts";
import { definePlugin, type Plugin, parseOptions } from "../../core/plugin.ts";
import { singleFileProgram } from "../../output/program.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { compileBytecode } from "./compile.ts";

export interface BytecodeOptions {
  /** The kernel file of the app that will load the module. Its libraries are left out of the module. */
  host?: string;
  /** The host's dynamic interface, a YAML file. The module may use nothing else of the host. */
  dynamicInterface?: string;
  /** A prefix for the URIs of the module's libraries, so that they do not clash with the host's. */
  libraryPrefix?: string;
  /** What else to put in the module, such as `source-positions`. */
  emit?: readonly string[];
}

const Options = z.strictObject({
  host: z.optional(z.string()),
  dynamicInterface: z.optional(z.string()),
  libraryPrefix: z.optional(z.string()),
  emit: z.optional(z.array(z.string())),
});

/** Makes the format `bytecode`: a module for a VM that was built with dynamic modules. */
export function bytecode(options?: BytecodeOptions): Plugin {
  const settings = parseOptions("bytecode", Options, options);
  return definePlugin({
    name: "bytecode",
    apply({ hooks }) {
      hooks.run.tap({ name: "bytecode", stage: Stage.finish }, (build) => {
        if (build.format === "bytecode") refuseWhatWouldBeLost(build);
      });
      hooks.package.tapPromise({ name: "bytecode", stage: Stage.produce }, async (bundle, build) => {
        if (bundle || build.format !== "bytecode" || !build.kernel) return bundle;
        return singleFileProgram(build, ".bytecode", await compileBytecode(build.kernel, settings, build));
      });
    },
  });
}

function refuseWhatWouldBeLost({ transforms, defines }: Build): void {
  if (transforms.length > 0) {
    throw new UsageError({
      code: "bytecode-with-transforms",
      message: `dart2bytecode compiles from source, so the module would lack the work of: ${transforms.map(({ plugin }) => plugin).join(", ")}.`,
      hint: "Leave the transforms out of this build's config, or choose another format.",
    });
  }
  const [key] = Object.entries(defines).find((define) => define.some((text) => text.includes(","))) ?? [];
  if (key === undefined) return;
  throw new UsageError({
    code: "bytecode-define-comma",
    message: `dart2bytecode would cut the define "${key}" off at its comma.`,
    hint: "Use another separator in the value, or choose another format.",
  });
}
