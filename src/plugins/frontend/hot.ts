import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { HashedFile } from "../../system/digest.ts";
import { type Compiled, type CompileJob, Compiler } from "./compiler.ts";
import { ReloadPolicy } from "./policies.ts";
import type { SourceView } from "./views.ts";

export interface HotRequest extends Pick<CompileJob, "args" | "entry" | "invalidated"> {
  readonly view: SourceView;
  readonly platform: HashedFile;
}

export interface HotResult {
  readonly compiler: Compiler;
  readonly compiled: Compiled;
  /** Absent if there were errors. */
  readonly kernel: Kernel | undefined;
}

const tracked = new WeakMap<Compiler, Set<string>>();

/** Compiles for a program that will be reloaded. In a pass that is `reloading`, the kernel is a delta if it can be. */
export async function compileHot(build: Build, { view, platform, ...job }: HotRequest): Promise<HotResult> {
  // The compiler only compares sources, so all else that shapes its output is in its key.
  const inputs = {
    "the arguments": job.args,
    "the platform libraries": platform,
    "the package config": view.key,
  };
  const compiler = await build.keep("hot", inputs, (dir) => new Compiler(dir, view, new ReloadPolicy()));
  const { hasStarted } = compiler;
  const wantsDelta = build.reloading && compiler.canMakeDelta;

  let compiled!: Compiled;
  const file = await build.step({
    name: "frontend",
    // A compiler's first output, which no transform has touched, is where the next compiler starts from.
    cache: !hasStarted && "previous",
    inputs,
    async run(step) {
      compiled = await compiler.compile({ ...job, build, step, delta: wantsDelta });
      if (!hasStarted) step.discovered(compiled.sources);
      return compiled.kernel;
    },
  });
  const delta = wantsDelta && compiler.canMakeDelta;
  // After a reload the builder still follows the earlier sources, so only the new ones need tracking.
  const known = (delta && tracked.get(compiler)) || new Set<string>();
  tracked.set(compiler, known);
  // A hot compiler's list of sources only grows.
  for (const path of known.size < compiled.sources.size ? compiled.sources : []) {
    if (!known.has(path)) build.track(path);
    known.add(path);
  }
  if (compiled.failure) throw compiled.failure;

  if (compiler.hasLostProgram) build.requestRestart("The compiler had to be started again.");
  return {
    compiler,
    compiled,
    kernel: file && { file, platform, state: "unlinked", ...(delta && { delta }) },
  };
}
