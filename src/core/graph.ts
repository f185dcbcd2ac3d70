import pLimit from "p-limit";
import type { Bundle, Output, Snapshot } from "../contract/artifacts.ts";
import { toBuildError, withDiagnostic } from "../contract/failure.ts";
import { UsageError } from "../diagnostics/diagnostic.ts";
import { singleFileBundle } from "../output/bundles.ts";
import { publish } from "../output/publish.ts";
import { version } from "../toolchain/installation.ts";
import type { Session } from "./session.ts";
import type { TargetBuild } from "./target-build.ts";

/** run → compileKernel → genSnapshot → assemble → package for each target; then combine → verify. */
export async function runGraph(session: Session): Promise<Output[]> {
  const { builds, options, sdks } = session;
  const [first] = builds as [TargetBuild];
  // Every refusal comes before any work. One at a time, since taps may write the same generated files.
  for (const build of builds) await forTarget(session, build, () => startBuild(session, build));

  const limit = pLimit(options.jobs);
  const [dart, ...packaged] = await Promise.all([
    options.dryRun ? undefined : first.dartVersion(),
    ...builds.map((build) => limit(() => forTarget(session, build, () => buildTarget(session, build)))),
  ]);
  const bundles = options.until ? packaged : await session.call("combine", packaged, builds);
  for (const { target } of builds) {
    if (!bundles.some(({ artifacts }) => target.name in artifacts))
      throw missingStage("combine", `bundle for ${target.name}`, "package");
  }
  return publish(session, bundles, { "dart-build": version, dart, flutter: sdks.flutter?.version });
}

/** Calls `run`, and makes the checks that no plugin may switch off. */
export async function startBuild(session: Session, build: TargetBuild): Promise<void> {
  if (build.options.until === "snapshot" && !build.precompiled) {
    throw new UsageError({
      code: "option-invalid",
      message: `A ${build.mode} build in the format "${build.format}" has no snapshot to stop at.`,
      hint: "Use --until kernel, or a release build.",
    });
  }
  // Reading them refuses an app that would lack a package's native library.
  for (const asset of build.nativeAssets) if (asset.link === "bundled") build.track(asset.path);
  await session.call("run", build);
}

const SNAPSHOT_NAMES: Record<Snapshot["format"], string> = {
  elf: "app.so",
  macho: "App",
  assembly: "snapshot_assembly.S",
  executable: "app.exe",
};

async function buildTarget(session: Session, build: TargetBuild): Promise<Bundle> {
  const { until, fromSnapshot } = build.options;
  const { name } = build.target;
  if (!fromSnapshot) {
    build.kernel = await session.call("compileKernel", undefined, build);
    if (!build.kernel) throw missingStage("compileKernel", "kernel", "frontend");
    if (build.precompiled && build.kernel.state === "unlinked")
      throw missingStage("compileKernel", "whole-program kernel", "tfa");
    if (until === "kernel") return singleFileBundle(name, "app.dill", build.kernel.file);
  }

  await build.resolveNativeAssets(build.kernel);

  build.snapshot = await session.call("genSnapshot", undefined, build);
  if (build.precompiled && !build.snapshot) throw missingStage("genSnapshot", "snapshot", "aot");
  if (until && build.snapshot)
    return singleFileBundle(name, SNAPSHOT_NAMES[build.snapshot.format], build.snapshot.file);

  build.library = await session.call("assemble", undefined, build);
  if (build.precompiled && !build.library) throw missingStage("assemble", "library", "aot");

  const bundle = await session.call("package", undefined, build);
  if (!bundle) throw missingStage("package", "bundle", "package");
  return bundle;
}

/** The first target to fail stops the others, and is the one that is reported. */
async function forTarget<T>(session: Session, build: TargetBuild, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (cause) {
    const error = toBuildError(cause);
    if (!session.signal.aborted)
      session.abort(withDiagnostic(error, { target: build.target.name, ...error.diagnostic }));
    throw session.signal.reason;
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
