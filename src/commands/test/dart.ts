import { constants, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Build } from "../../core/build.ts";
import { encodeUriPath } from "../../dart/project/package-config.ts";
import { librariesBeside } from "../../plugins/native-assets/index.ts";
import { type Diagnostic, UsageError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { runAttached } from "../../system/processes/run-attached.ts";
import { writeEntry } from "./bootstrap.ts";
import type { TestRequest } from "./request.ts";
import type { Placeholder, Runner } from "./runner.ts";
import type { RunnerSettings } from "./runner-settings.ts";
import type { Suite } from "./suites.ts";

const IMPORTS = "import 'dart:isolate';\nimport 'package:test/bootstrap/vm.dart';\n";
const LCOV = "coverage/lcov.info";

function main(suiteMain: string): string {
  return `\nvoid main(Object? _, SendPort port) => internalBootstrapVmTest(() => ${suiteMain}, port);\n`;
}

/** `dart test --precompiled <dir>`, which loads each suite's kernel from that folder. */
export class DartRunner implements Runner {
  readonly format = "kernel";
  /** The `dart` of the SDK that compiled the suites. */
  #dart = "";

  constructor(
    private readonly root: string,
    private readonly dir: string,
    private readonly settings: RunnerSettings,
    private readonly request: TestRequest,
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
    this.#dart = sdks.dart.dart.command;
    if (packages.get("test")) return;
    throw new UsageError({
      code: "test-runner-missing",
      message: `Package ${project.name} has tests, but does not depend on package:test, which runs them.`,
      hint: "Add it: dart pub add dev:test",
    });
  }

  async take(suite: string, kernel: HashedFile, build: Build): Promise<void> {
    const path = this.#kernelOf(suite);
    place(kernel, path);
    for (const library of await librariesBeside(build))
      place(library.file, join(dirname(path), library.path));
  }

  run(suites: readonly Suite[], args: readonly string[]): Promise<number> {
    const { settings, request } = this;
    if (settings.otherWays.length > 0) request.onDiagnostic(otherWaysWarning(settings));
    return runAttached(
      [
        ...[this.#dart, "test", "--precompiled", this.dir],
        ...(settings.otherWays.length > 0 ? ["--platform=vm", "--compiler=kernel"] : []),
        ...(request.coverage ? [`--coverage-path=${LCOV}`] : []),
        ...args,
        ...suites.flatMap(({ path, queries }) => queries.map((query) => runnerPath(path) + query)),
      ],
      {},
      this.root,
    );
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

function otherWaysWarning({ otherWays, files }: RunnerSettings): Diagnostic {
  return {
    code: "test-platform-skipped",
    severity: "warning",
    message: `The tests run as kernels in the VM only, and not with ${otherWays.join(" ")}.`,
    hint: 'Run those with "dart test", which applies no transforms.',
    location: { file: files[0] as string },
  };
}
