import pLimit from "p-limit";
import { singleFileBundle } from "../output/bundles.ts";
import { describeOutput } from "../output/describe.ts";
import { publish } from "../output/publish.ts";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { version } from "../system/installation.ts";
import type { Bundle, Kernel, Snapshot } from "./artifacts.ts";
import type { PassResult } from "./event-log.ts";
import { toBuildError, withDiagnostic } from "./failure.ts";
import { Pass, type PassSetting } from "./pass.ts";
import { suspectDownloads, withRemoteFallback } from "./remote-fallback.ts";
import type { Frontend } from "./request.ts";
import type { TargetBuild } from "./target-build.ts";

/** One pass through the graph. A release, a hot reload, a test suite and a compile for Flutter's tool are each one pass. */
export function runPass(setting: PassSetting): Promise<PassResult> {
  return setting.request.takeOver ? attemptPass(setting) : withRemoteFallback(setting, attemptPass);
}

async function attemptPass(setting: PassSetting): Promise<PassResult> {
  const pass = new Pass(setting);
  try {
    return await runGraph(pass);
  } catch (cause) {
    const { setup, log } = setting;
    const error = toBuildError(cause);
    pass.abort(error);
    if (!setting.request.takeOver) suspectDownloads(pass, error);
    log.report(error.diagnostic);
    await setup.driver
      .call("failed", [...log.diagnostics])
      .catch((another) => log.report(toBuildError(another).diagnostic));
    throw error;
  } finally {
    await pass.close();
  }
}

/** run → compileKernel, and then either reload, or genSnapshot → assemble → package → combine → verify → done. */
async function runGraph(pass: Pass): Promise<PassResult> {
  const { builds, options } = pass;
  const [first] = builds as [TargetBuild];
  await pass.resolvePackages();
  // Every refusal comes before any work. One at a time, since taps may write the same generated files.
  for (const build of builds) await forTarget(pass, build, () => startBuild(pass, build));
  // What those taps generated must reach this pass's compiler.
  pass.setting.changes.look();

  const { takeOver } = pass.setting.request;
  if (takeOver) {
    const compileWith = (frontend?: Frontend): Promise<Kernel> => {
      first.frontend = frontend;
      return compile(pass, first);
    };
    await forTarget(pass, first, () => takeOver(first, compileWith));
  } else if (first.reloading) await forTarget(pass, first, () => compile(pass, first));
  const { restartReason } = pass;
  const restart = restartReason === undefined ? {} : { restartReason };
  if (first.kernel?.delta) return { targets: [], reloaded: true, ...restart };
  if (takeOver) return { targets: [], ...restart };

  // A target that waits for a worker takes no core here.
  const limit = pLimit(options.remoteSteps === "all" ? builds.length : options.jobs);
  const [dart, ...packaged] = await Promise.all([
    options.dryRun ? undefined : first.dartVersion(),
    ...builds.map((build) => limit(() => forTarget(pass, build, () => buildTarget(pass, build)))),
  ]);
  const bundles = options.until ? packaged : await pass.call("combine", packaged, builds);
  for (const { target } of builds) {
    if (!bundles.some(({ artifacts }) => target.name in artifacts))
      throw missingStage("combine", `bundle for ${target.name}`, "package");
  }
  const tools = { "dart-build": version, dart, flutter: first.sdks.flutter?.version };
  const outputs = await publish(pass, bundles, tools);
  if (!options.dryRun) await pass.call("done", outputs, builds);
  const targets = outputs.map((output) => describeOutput(output, pass.buildOf(output.target)));
  return { targets, ...restart };
}

/** Calls `compileKernel`, once for each build. If that gives a delta, the `reload` hook hands it to the program. */
async function compile(pass: Pass, build: TargetBuild): Promise<Kernel> {
  if (build.kernel) return build.kernel;
  const kernel = await pass.call("compileKernel", undefined, build);
  if (!kernel)
    throw missingStage("compileKernel", "kernel", build.target.embedder === "browser" ? "web" : "frontend");
  build.kernel = kernel;
  if (kernel.delta) {
    await build.resolveNativeAssets(kernel);
    if (pass.restartReason === undefined) await pass.call("reload", kernel, build);
  }
  return kernel;
}

/** Calls `run`, and makes the checks that no plugin may switch off. */
async function startBuild(pass: Pass, build: TargetBuild): Promise<void> {
  if (build.options.until === "snapshot" && !build.precompiled) {
    throw new UsageError({
      code: "option-invalid",
      message: `A ${build.mode} build in the format "${build.format}" has no snapshot to stop at.`,
      hint: "Use --until kernel, or a release build.",
    });
  }
  await pass.call("run", build);
}

const SNAPSHOT_NAMES: Record<Snapshot["format"], string> = {
  elf: "app.so",
  macho: "App",
  assembly: "snapshot_assembly.S",
  executable: "app.exe",
};

async function buildTarget(pass: Pass, build: TargetBuild): Promise<Bundle> {
  const { until, fromSnapshot } = build.options;
  const { name } = build.target;
  if (!fromSnapshot && !build.skipsKernel) {
    const kernel = await compile(pass, build);
    if (build.precompiled && kernel.state === "unlinked")
      throw missingStage("compileKernel", "whole-program kernel", "tfa");
    if (until === "kernel") return singleFileBundle(name, "app.dill", kernel.file);
  }

  await build.resolveNativeAssets(build.kernel);

  build.snapshot = await pass.call("genSnapshot", undefined, build);
  if (build.precompiled && !build.snapshot) throw missingStage("genSnapshot", "snapshot", "aot");
  if (until && build.snapshot)
    return singleFileBundle(name, SNAPSHOT_NAMES[build.snapshot.format], build.snapshot.file);

  build.library = await pass.call("assemble", undefined, build);
  if (build.precompiled && !build.library) throw missingStage("assemble", "library", "aot");

  const bundle = await pass.call("package", undefined, build);
  if (!bundle) throw missingStage("package", "bundle", "package");
  return bundle;
}

/** The first target to fail stops the others, and is the one that is reported. */
async function forTarget<T>(pass: Pass, build: TargetBuild, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (cause) {
    const error = toBuildError(cause);
    if (!pass.signal.aborted)
      pass.abort(withDiagnostic(error, { target: build.target.name, ...error.diagnostic }));
    throw pass.signal.reason;
  }
}

function missingStage(hook: string, artifact: string, builtIn: string): UsageError {
  return new UsageError({
    code: "stage-missing",
    message: `No plugin made a ${artifact} in the ${hook} hook. The built-in "${builtIn}" does that.`,
    hint: `Switch "${builtIn}" back on, or list a plugin that taps ${hook} and returns the ${artifact}.`,
    hook,
  });
}
