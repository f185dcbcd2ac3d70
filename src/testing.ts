/** `dart-build/testing`: for the unit tests of a plugin. See docs/transforms.md. */
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import type { BuildOptions, PluginEntry } from "./config/schema.ts";
import { build, type TargetResult } from "./index.ts";
import type { Diagnostic } from "./system/diagnostics/diagnostic.ts";

export interface SnippetOptions extends Pick<BuildOptions, "defines" | "dartSdk" | "env"> {
  /** As in a config. Paths count from the current folder. */
  plugins: readonly PluginEntry[];
  /** More files of the package `app`, by path, such as `lib/advice.dart`. A `pubspec.yaml` replaces the default. */
  files?: Readonly<Record<string, string>>;
  /** `release` runs machine code. Default: `debug`. */
  mode?: "debug" | "release";
  args?: readonly string[];
  /** How long the program may run. Default: 60. */
  timeoutSeconds?: number;
}

export interface SnippetResult {
  /** The lines of its standard output. */
  readonly lines: readonly string[];
  /** All that the build reported, with the warnings about names that match nothing. */
  readonly diagnostics: readonly Diagnostic[];
  /** The program as text, after the last transform. Empty if there is none. */
  readonly kernel: string;
}

/**
 * Compiles `source` as `bin/app.dart` of a new package, transforms it, and runs it. Rejects with a `BuildFailure`
 * if the build fails, and with the program's output if that ends with another status than 0.
 */
export async function runSnippet(source: string, options: SnippetOptions): Promise<SnippetResult> {
  const { files, args = [], timeoutSeconds = 60, mode = "debug", ...settings } = options;
  const root = realpathSync(mkdtempSync(join(tmpdir(), "dart-build-snippet-")));
  try {
    const pubspec = "name: app\nenvironment:\n  sdk: ^3.11.0\n";
    for (const [path, text] of Object.entries({
      "pubspec.yaml": pubspec,
      "bin/app.dart": source,
      ...files,
    })) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    const [entry, out] = [join(root, "bin/app.dart"), join(root, "build")];
    // With a dump the transforms run every time, as a test needs, whatever the cache holds.
    const { targets, diagnostics } = await build({
      ...settings,
      mode,
      entry,
      out,
      config: false,
      offline: true,
      dumpKernel: true,
    });
    const { command: [program = "", ...before] = [], target } = targets[0] as TargetResult;
    const timeout = timeoutSeconds * 1000;
    const { stdout } = await execa(program, [...before, ...args], {
      cwd: root,
      stdin: "ignore",
      lines: true,
      timeout,
    });
    return {
      lines: stdout,
      diagnostics: diagnostics.filter(({ code }) => code !== "kernel-dumped" && code !== "nothing-to-dump"),
      kernel: lastDump(join(out, "kernel-dump", target)),
    };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

function lastDump(folder: string): string {
  mkdirSync(folder, { recursive: true });
  const names = readdirSync(folder).filter((name) => name.endsWith(".after.txt"));
  const last = names.find((name) => name.startsWith(`${names.length}-`));
  return last ? readFileSync(join(folder, last), "utf8") : "";
}
