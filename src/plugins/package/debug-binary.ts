import { writeFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import { findLinker, type Linker, type LinkTarget } from "../../dart/linker/index.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { linkTargetOf } from "../../targets/target.ts";
import { universal } from "./universal.ts";

interface Slice {
  readonly target: LinkTarget;
  /** Undefined only in a dry run, which goes on without the commands of a tool that is missing. */
  readonly linker: Linker | undefined;
}

const found = new WeakMap<Build, Promise<Slice[]>>();

/** A linker for each CPU. One build for the simulator serves both kinds of Mac. */
export function debugLinkers(build: Build): Promise<Slice[]> {
  const { simulator } = build.target;
  const { os, cpu } = linkTargetOf(build.target);
  const { minOS } = build.target.snapshot(build.sdks);
  const cpus = simulator ? (["x64", "arm64"] as const) : [cpu];
  const slices =
    found.get(build) ?? Promise.all(cpus.map((cpu) => findSlice({ os, cpu, simulator, minOS }, build)));
  found.set(build, slices);
  return slices;
}

function findSlice(target: LinkTarget, build: Build): Promise<Slice> {
  return build.step({
    name: "find a linker",
    cache: false,
    quiet: true,
    supportsDryRun: true,
    async run(step) {
      try {
        return { target, linker: await findLinker(target, step.exec, build.options.env) };
      } catch (error) {
        if (!step.dryRun || !(error instanceof MissingToolError)) throw error;
        build.report({ ...error.diagnostic, severity: "warning" });
        return { target, linker: undefined };
      }
    },
  });
}

/** A debug engine runs the kernel in `flutter_assets`. The framework still needs a binary, which is never run. */
export async function debugBinary(build: Build): Promise<HashedFile> {
  const slices = await Promise.all((await debugLinkers(build)).map((slice) => link(slice, build)));
  return slices.length > 1 ? universal(slices, "universal framework", build) : (slices[0] as HashedFile);
}

function link({ target, linker }: Slice, build: Build): Promise<HashedFile> {
  const { libraryName: name, rpaths } = build.target.snapshot(build.sdks);
  return build.step({
    name: `debug binary for ${target.cpu}`,
    supportsDryRun: true,
    inputs: { "the linker": linker?.programs.map((path) => build.file(path)), target },
    async run(step) {
      writeFileSync(step.path("debug_app.c"), "static const int placeholder = 0;\n");
      await linker?.link(
        { sources: ["debug_app.c"], output: step.path("App"), workDir: step.dir, name, rpaths },
        step.exec,
      );
      return step.output("App");
    },
  });
}
