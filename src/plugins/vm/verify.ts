import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Output } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { type Check, problemsOf, unchecked } from "../../dart/load-checks/check.ts";
import type { Runtime } from "../../dart/load-checks/runtime.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";

/** Holds a target's output against the runtime that will load it. Both steps are quiet, and cached by content. */
export async function verifyOutput(output: Output, build: Build): Promise<void> {
  const { embedder } = build.target;
  const file = shippedCode(output, build);
  if (!file || embedder === "browser") return;
  const runtimes = await readRuntime(build);
  const assumed = assumedRuntime(build, embedder);
  const checks = await build.step({
    name: "load checks",
    quiet: true,
    inputs: { "the output": file, "the runtime": [runtimes, assumed] },
    async run(): Promise<Check[]> {
      const [{ checkFile }, { fileKind }] = await Promise.all([
        import("../../dart/load-checks/index.ts"),
        import("../../dart/load-checks/file-kind.ts"),
      ]);
      const bytes = readFileSync(file.path);
      const kind = fileKind(bytes);
      if (!kind || kind === "zip") return [unchecked("kind", "the output is in no format that a VM loads")];
      return checkFile(bytes, { runtimes, assumed });
    },
  });

  build.describe("loadChecks", checks);
  const problems = problemsOf(checks);
  const problem = problems.pop();
  for (const other of problems) build.report({ ...other, severity: "error" });
  // Unlike a reported error, a thrown one lets the build be tried again without the remote cache.
  if (problem) throw new BuildError(problem);
  const open = checks.filter(({ status }) => status === "unchecked");
  if (open.length === 0) return;
  build.report({
    code: "load-unchecked",
    severity: "info",
    message: `Not checked for ${build.target.name}: ${open.map(({ name, detail }) => `${name} (${detail})`).join(", ")}.`,
  });
}

/** The file that the VM will be given, after packaging and signing. A build that stops early has none. */
function shippedCode({ bundle, target }: Output, build: Build): HashedFile | undefined {
  const { until } = build.options;
  if (build.precompiled && (until === "kernel" || (until && build.snapshot?.format === "assembly")))
    return undefined;
  if (!build.precompiled && (until || build.format === "bundle")) return build.kernel?.file;
  const paths = [build.target.layout?.library, bundle.artifacts[target]];
  const entry = bundle.entries.find((candidate) => "file" in candidate && paths.includes(candidate.path));
  return entry && "file" in entry ? entry.file : build.library?.file;
}

/** What the target's record says holds even if its runtime is not on this machine. */
function assumedRuntime(
  { target, mode, precompiled, format }: Build,
  embedder: Runtime["embedder"],
): Runtime {
  const { os, cpu } = target;
  const name = `the runtime of ${target.name}`;
  if (format === "bytecode") return { name };
  if (!precompiled) return { name, compiler: "jit" };
  return { name, compiler: "aot", os, cpu, embedder, mode: mode === "release" ? "product" : "release" };
}

function runtimePath({ format, precompiled, target, sdks, mode, kernel }: Build): string | undefined {
  if (format === "exe" || format === "bytecode") return undefined;
  if (precompiled) return target.runtime(sdks, mode);
  if (format !== "jit") return kernel?.platform.path;
  const { command } = sdks.dart.dart;
  return [join(dirname(command), basename(command).replace("dart", "dartvm")), command].find(existsSync);
}

async function readRuntime(build: Build): Promise<Runtime[]> {
  const path = runtimePath(build);
  if (path === undefined || !existsSync(path)) return [];
  const file = build.file(path);
  const name = path.endsWith(".dill") ? `the VM of ${build.target.name}` : basename(path);
  return build.step({
    name: "read the runtime",
    quiet: true,
    inputs: { "the runtime": [file, name] },
    async run() {
      const { readRuntimes } = await import("../../dart/load-checks/runtime.ts");
      // A runtime that cannot be read is no fault of the output's: its checks come out as unchecked.
      return readRuntimes(file.path, name).catch(() => []);
    },
  });
}
