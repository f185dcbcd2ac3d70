import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Build } from "../../core/build.ts";
import { compileScript } from "../../dart/compiler/script.ts";
import type { Package } from "../../dart/project/package-config.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { resourcePath } from "../../system/installation.ts";
import { dartString } from "./bootstrap.ts";

/**
 * The runner of `package:test`, as a kernel. `dart test` starts the same program, but first resolves the packages and
 * runs the build hooks once more. The members of a workspace share one kernel.
 */
export class RunnerPrograms {
  readonly #kernels = new Map<string | undefined, Promise<string>>();

  /** @param dir A folder that lasts until every runner has ended. */
  constructor(private readonly dir: string) {}

  /** Resolves at once if another member is compiling it. */
  async prepare(build: Build): Promise<void> {
    if (this.#kernels.has(build.packages.file)) return;
    const path = join(this.dir, `runner-${this.#kernels.size}.dill`);
    const ready = compileRunner(build).then((kernel) => copyFileSync(kernel.path, path));
    this.#kernels.set(
      build.packages.file,
      ready.then(() => path),
    );
    await this.#kernels.get(build.packages.file);
  }

  /** The path of a kernel that has been prepared. */
  kernelFor(packageConfig: string | undefined): Promise<string> {
    return this.#kernels.get(packageConfig) as Promise<string>;
  }
}

function compileRunner(build: Build): Promise<HashedFile> {
  const { packages } = build;
  const sdk = build.sdks.dart;
  const { root } = packages.get("test") as Package;
  const uri = (path: string): string => dartString(pathToFileURL(path).href);
  const entry = `import ${uri(join(root, "bin/test.dart"))} as runner;
import ${uri(resourcePath("test_runner.dart"))};

void main(List<String> args) => runWith(runner.main, args);
`;
  return build.step({
    name: "compile the test runner",
    inputs: {
      compiler: [...sdk.frontendServer.files, sdk.platform(false)].map((path) => build.file(path)),
      "the runner": [entry, packages.all],
    },
    async run(step) {
      const path = step.path("runner.dart");
      writeFileSync(path, entry);
      const { sources, error } = await compileScript(
        { tool: "test_runner_compiler", path, cwd: root, output: step.path("runner.dill") },
        { sdk, packages },
        (call) => step.exec(call),
      );
      step.discovered(sources);
      if (!error) return step.output("runner.dill");
      const message = `The runner of package:test does not compile: ${error.message}`;
      throw new BuildError({ ...error, code: "test-runner-failed", message, hint: "Upgrade package:test." });
    },
  });
}
