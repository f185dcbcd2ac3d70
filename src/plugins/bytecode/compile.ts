import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { StepContext } from "../../cache/steps/step.ts";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { defineArgs, effectiveDefines } from "../../dart/compiler/frontend-args.ts";
import { VirtualRoot } from "../../dart/compiler/virtual-root.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { depfileInputs } from "../../system/files/depfile.ts";
import { type Tool, toolFailed } from "../../system/processes/tool.ts";
import type { BytecodeOptions } from "./index.ts";

/** dart2bytecode reads the sources itself. The kernel holds their text, so it stands for them in the key. */
export function compileBytecode(kernel: Kernel, options: BytecodeOptions, build: Build): Promise<HashedFile> {
  const { sdks, mode, project, packages } = build;
  const snapshot = join(sdks.dart.root, "bin", "snapshots", "dart2bytecode.dart.snapshot");
  if (!existsSync(snapshot)) {
    throw new MissingToolError({
      code: "bytecode-compiler-missing",
      message: `This Dart SDK has no bytecode compiler: ${snapshot} does not exist.`,
      hint: "Use Dart 3.11 or later.",
    });
  }
  const tool: Tool = { tool: "dart2bytecode", command: sdks.dart.runtime, script: snapshot };
  const settings = build.target.kernel(sdks, mode);
  const [host, dynamicInterface] = [options.host, options.dynamicInterface].map((path) =>
    path ? build.file(path) : undefined,
  );
  const flags = [
    `--target=${settings.compilerTarget}`,
    ...Object.entries(effectiveDefines(settings, build.defines)).flatMap(([key, value]) =>
      defineArgs(key, value),
    ),
    ...(mode === "debug" ? ["--enable-asserts"] : []),
    ...(options.emit?.length ? [`--bytecode-options=${options.emit.join(",")}`] : []),
    ...(options.libraryPrefix ? [`--prefix-library-uris=${options.libraryPrefix}`] : []),
  ];

  /** As for the kernel, a release build sees a virtual root, which grows if a relative import leaves it. */
  async function compile(
    step: StepContext,
    root: VirtualRoot | undefined,
    attempt: number,
  ): Promise<HashedFile> {
    const dir = step.path(`root${attempt}`);
    // Pub may have rewritten it since the kernel was made.
    if (!root && packages.file) build.track(packages.file);
    const view = root
      ? root.mount(dir)
      : packages.file
        ? ["--packages", pathToFileURL(packages.file).href]
        : [];
    const args = [
      ...[...flags, ...view, "--platform", kernel.platform.path],
      ...(host ? ["--import-dill", host.path] : []),
      ...(dynamicInterface ? ["--validate", dynamicInterface.path] : []),
      ...["--depfile", step.path("app.d"), "--output", step.path("app.bytecode")],
      (root ?? packages).toUri(project.entry),
    ];
    const result = await step.exec({ ...tool, args, allowFailure: true });
    if (result.exitCode !== 0) {
      const wider = root?.escapes(result.stdout + result.stderr, dir) ? root.widen() : undefined;
      if (wider) return compile(step, wider, attempt + 1);
      const reveal = (text: string): string => root?.reveal(text, dir) ?? text;
      throw toolFailed(tool, { ...result, stdout: reveal(result.stdout), stderr: reveal(result.stderr) });
    }
    // A source that was edited since the kernel was made must keep this result out of the cache.
    const read = step.dryRun ? [] : (depfileInputs(readFileSync(step.path("app.d"), "utf8")) ?? []);
    step.discovered(
      read.flatMap((path) => (root ? (root.toPath(pathToFileURL(path).href, dir) ?? []) : path)),
    );
    return step.output("app.bytecode");
  }

  return build.step({
    name: "bytecode",
    supportsDryRun: true,
    inputs: {
      dart2bytecode: build.file(snapshot),
      "the kernel": kernel.file,
      "the platform libraries": kernel.platform,
      "the bytecode options": [flags, host, dynamicInterface],
    },
    run: (step) =>
      compile(step, mode === "debug" ? undefined : new VirtualRoot(project.root, packages).unambiguous(), 0),
  });
}
