import { constants, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Build } from "../../core/build.ts";
import { encodeUriPath, type PackageConfig } from "../../dart/project/package-config.ts";
import { librariesBeside } from "../../plugins/native-assets/index.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { writeAtomically } from "../../system/files/atomic.ts";
import { isInside, posixRelative } from "../../system/files/paths.ts";
import { hostOs } from "../../system/host.ts";
import { runAttached } from "../../system/processes/run-attached.ts";
import { writeEntry } from "./bootstrap.ts";
import type { TestListener } from "./request.ts";
import type { Placeholder, Runner } from "./runner.ts";
import type { RunnerPrograms } from "./runner-program.ts";
import type { Selection } from "./suites.ts";

const IMPORTS = "import 'dart:isolate';\nimport 'package:test/bootstrap/vm.dart';\n";

/** Debuggers read `packageConfigLocation`. It is no constant here, so that the entry point is the same in every checkout. */
function main(suiteMain: string): string {
  return `
String packageConfigLocation = '';

void main(Object? _, SendPort port) {
  packageConfigLocation = '\${Isolate.packageConfigSync}';
  internalBootstrapVmTest(() => ${suiteMain}, port);
}
`;
}

/** The runner of `package:test` with `--precompiled <dir>`, which loads each suite's kernel from that folder. */
export class DartRunner implements Runner {
  readonly format = "kernel";
  readonly maxPathsLength: number = hostOs === "windows" ? 25_000 : 100_000;
  /** What the suites were compiled with. */
  #build!: Pick<Build, "packages" | "sdks">;

  constructor(
    private readonly root: string,
    private readonly dir: string,
    private readonly programs: RunnerPrograms,
    private readonly listener: TestListener,
    private readonly rerunFlags: string,
  ) {}

  entryOf(suite: string): string {
    return writeEntry(
      this.root,
      suite,
      (uriOf) => `${IMPORTS}import ${uriOf(suite)} as test;\n${main("test.main")}`,
    );
  }

  /** With it, the runner's reports show a compile error as a failure, and `@TestOn` still keeps a suite off the VM. */
  readonly placeholder: Placeholder = {
    entry: () => {
      const fail = "() => throw File(Platform.script.toFilePath() + '.txt').readAsStringSync()";
      return writeEntry(this.root, "not-compiled", () => `import 'dart:io';\n${IMPORTS}${main(fail)}`);
    },
    take: (kernel, messages) => {
      for (const [suite, message] of messages) {
        place(kernel, this.#kernelOf(suite));
        writeFileSync(`${this.#kernelOf(suite)}.txt`, message);
      }
    },
  };

  check({ packages, project, sdks }: Build): void {
    this.#build = { packages, sdks };
    if (packages.get("test")) return;
    throw new UsageError({
      code: "test-runner-missing",
      message: `Package ${project.name} has tests, but does not depend on package:test, which runs them.`,
      hint: "Add it: dart pub add dev:test",
    });
  }

  prepare(build: Build): Promise<void> {
    return this.programs.prepare(build);
  }

  async take(suite: string, kernel: HashedFile, build: Build): Promise<void> {
    const path = this.#kernelOf(suite);
    place(kernel, path);
    for (const library of await librariesBeside(build))
      place(library.file, join(dirname(path), library.path));
  }

  async run(
    suites: readonly Selection[],
    args: readonly string[],
    lcov: string | undefined,
  ): Promise<number> {
    const { packages, sdks } = this.#build;
    const folder = posixRelative(process.cwd(), this.root);
    return runAttached(
      [
        ...[sdks.dart.dart.command, `--packages=${lcov ? this.#ownConfig(packages) : packages.file}`],
        ...[await this.programs.kernelFor(packages.file), folder && `${folder}/`, this.rerunFlags],
        ...["--precompiled", this.dir],
        ...(lcov ? [`--coverage-path=${lcov}`] : []),
        ...args,
        ...suites.map(({ path, query }) => runnerPath(path) + query),
      ],
      {},
      this.root,
      this.listener.onOutput,
    );
  }

  /** The runner measures the coverage of the package that holds the package config. In a workspace, that is the root. */
  #ownConfig(packages: PackageConfig): string {
    if (isInside(this.root, packages.file as string)) return packages.file as string;
    const file = join(this.root, ".dart_tool/dart_build/package_config.json");
    writeAtomically(file, packages.withAbsolutePaths());
    return file;
  }

  #kernelOf(suite: string): string {
    return join(this.dir, `${suite}.vm_test.vm.app.dill`);
  }
}

function place(file: HashedFile, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  copyFileSync(file.path, path, constants.COPYFILE_FICLONE);
}

/** The runner reads a path as a URI, and decodes it. */
function runnerPath(path: string): string {
  return encodeUriPath(path).replace(/^-|:/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
}
