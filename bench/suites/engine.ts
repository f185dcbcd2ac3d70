import { appendFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { root as repository } from "../../scripts/constants.ts";
import type { RunTool } from "../../src/system/processes/tool.ts";
import { libraryIn, setUpEngine } from "../../test/engine/support/hosts.ts";
import type { Bench } from "../harness.ts";
import { FLUTTER_SHAPED, generateProgram } from "../program.ts";

/** Ends as soon as it starts. The branch that is never taken keeps the whole program in the snapshot. */
const ENTRY = `import 'dart:ffi';
import 'dart:io';

import 'app.dart' as app;

Future<void> main() async {
  if (Platform.environment.containsKey('RUN_THE_APP')) await app.main(Platform.executableArguments);
  DynamicLibrary.process().lookupFunction<Void Function(Int), void Function(int)>('_exit')(0);
}
`;

const runTool: RunTool = async ({ command, launchArgs = [], args, cwd, env }) => {
  const { stdout, stderr } = await execa(command, [...launchArgs, ...args], { cwd, env });
  return { stdout, stderr, exitCode: 0 };
};

/** What compression adds to the time until `main` runs on Flutter's engine, which opens the library as on Android. */
export default async function engine(bench: Bench): Promise<void> {
  // The command refuses a Flutter app for Linux, since Flutter's own runner could not start it.
  const { compressFile }: typeof import("../../src/index.ts") = await import(
    join(repository, "dist/index.js")
  );
  const { flutterRoot, run } = await setUpEngine(bench.tempDir());
  const { root } = generateProgram(bench.tempDir(), FLUTTER_SHAPED);
  appendFileSync(join(root, "pubspec.yaml"), "  flutter:\n    sdk: flutter\n");
  writeFileSync(join(root, "bin/start.dart"), ENTRY);
  const { stdout } = await bench.cli({ root, cacheDir: bench.tempDir() }, [
    ...[
      "release",
      "bin/start.dart",
      "--target",
      "linux-x64",
      "--flutter-sdk",
      flutterRoot,
      "--offline",
      "--json",
    ],
  ]);
  const { directory } = JSON.parse(stdout).targets[0];
  const plain = libraryIn(directory);
  const start = async (library: string): Promise<void> => {
    const { exitCode, all } = await run("symbol", { directory, library });
    if (exitCode !== 0) throw new Error(`The app did not start:\n${all}`);
  };

  for (const compression of ["fast", "small"] as const) {
    const output = join(bench.tempDir(), "libapp.so");
    const result = await compressFile({ input: plain, output, compression, systemLoader: true }, runTool);
    const time = await bench.paired({
      ours: () => start(output),
      baseline: () => start(plain),
      rounds: bench.rounds * 10,
    });
    const megabytes = result.unevictableBytes / 1e6;
    const ms = (seconds: number): string => `${(seconds * 1000).toFixed(0)} ms`;
    bench.record({
      name: `start-up cost of ${megabytes.toFixed(1)} MB of data on the engine, ${compression}`,
      value: time.difference,
      unit: "s",
      limit: Math.round(25 * megabytes) / 1000,
      note:
        `${ms(time.ours)} against ${ms(time.baseline)}, ${time.ratio.toFixed(2)} x; ${result.startupMs} ms estimated; ` +
        `a library of ${(statSync(plain).size / 1e6).toFixed(1)} MB`,
    });
  }
}
