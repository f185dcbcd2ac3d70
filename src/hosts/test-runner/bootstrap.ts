import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeAtomically } from "../../files/atomic.ts";
import { encodeUriPath } from "../../project/package-config.ts";
import { isFile, posixRelative } from "../../project/paths.ts";

const IMPORTS = "import 'dart:isolate';\nimport 'package:test/bootstrap/vm.dart';\n";

/** Where `dart test --precompiled <dir>` looks for a suite's kernel, and for its source if there is no kernel. */
export const kernelPath = (dir: string, suite: string): string => join(dir, `${suite}.vm_test.vm.app.dill`);
export const sourcePath = (dir: string, suite: string): string => join(dir, `${suite}.vm_test.dart`);

/** Writes the entry point that connects a suite to the runner. It is the same in every checkout. */
export function writeBootstrap(root: string, suite: string): string {
  const entry = sourcePath(join(root, ".dart_tool/dart_build/suites"), suite);
  const uri = encodeUriPath(posixRelative(dirname(entry), join(root, suite)));
  const text = `${IMPORTS}import ${dartString(uri)} as test;\n${main("test.main")}`;
  if (!isFile(entry) || readFileSync(entry, "utf8") !== text) write(entry, text);
  return entry;
}

/**
 * Stands for a suite that did not compile. So the runner's reports have the failure, and a suite
 * that `@TestOn` keeps off the VM is skipped as usual.
 */
export function writeFailure(dir: string, suite: string, message: string): void {
  write(sourcePath(dir, suite), IMPORTS + main(`() => throw ${dartString(message)}`));
}

function main(suiteMain: string): string {
  return `\nvoid main(Object? _, SendPort port) => internalBootstrapVmTest(() => ${suiteMain}, port);\n`;
}

function dartString(text: string): string {
  return JSON.stringify(text).replaceAll("$", "\\$");
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeAtomically(path, text);
}
