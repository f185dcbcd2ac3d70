import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { execa } from "execa";
import { root } from "../../scripts/constants.ts";
import type { Bench } from "../harness.ts";

const NAMES = ["one", "two", "three", "four", "five"];
/** Digests are remembered only for files older than this. */
const SETTLE_MS = 2600;

/** The program is tiny, which makes `dart build cli` as quick as it can be. Only dart-build runs the generator. */
export default async function hooks(bench: Bench): Promise<void> {
  // conda-forge's SDK has no version file, and without one `dart` takes every hook for out of date.
  const sdk = bench.tempDir();
  cpSync(bench.sdk.root, sdk, { recursive: true });
  writeFileSync(join(sdk, "version"), `${bench.sdk.version}\n`);

  const app = { root: generateApp(bench.tempDir()), cacheDir: bench.tempDir() };
  const remove = (...paths: string[]): void => {
    for (const path of paths) rmSync(join(app.root, path), { recursive: true, force: true });
  };
  const release = async (): Promise<string[]> => {
    const { stdout } = await bench.cli(app, ["release", "--dart-sdk", sdk, "--offline", "--json"]);
    const steps: { name: string; cached: boolean }[] = JSON.parse(stdout).steps;
    return steps.filter(({ cached }) => !cached).map(({ name }) => name);
  };
  const stockCold = (): Promise<unknown> => {
    remove("stock", ".dart_tool/hooks_runner");
    const args = ["--suppress-analytics", "build", "cli", "--output", "stock"];
    return execa(join(sdk, "bin/dart"), args, { cwd: app.root });
  };
  await release();

  await bench.againstOne(stockCold, [
    {
      name: "five hooks and a generator: cold, empty cache",
      limit: 1.05,
      prepare() {
        rmSync(app.cacheDir, { recursive: true, force: true });
        remove("build", ".dart_tool/dart_build");
      },
      ours: release,
    },
    {
      name: "five hooks and a generator: nothing changed",
      limit: 0.05,
      prepare: () => delay(SETTLE_MS).then(release),
      async ours() {
        const ran = await release();
        if (ran.length > 0) throw new Error(`Nothing changed, yet these ran: ${ran.join(", ")}`);
      },
    },
  ]);
}

function generateApp(dir: string): string {
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  };
  const pubspec = (name: string, needs: readonly string[]): void => {
    const dependencies = Object.fromEntries(needs.map((each) => [each, { path: `../${each}` }]));
    write(`${name}/pubspec.yaml`, JSON.stringify({ name, environment: { sdk: "^3.10.0" }, dependencies }));
  };
  cpSync(join(root, "test/hooks/fixtures/kit"), join(dir, "kit"), { recursive: true });
  for (const name of NAMES) {
    pubspec(name, ["kit"]);
    write(`${name}/src/${name}.c`, `int ${name}(void) { return 1; }\n`);
    write(
      `${name}/lib/${name}.dart`,
      `import 'dart:ffi';\n@Native<Int Function()>()\nexternal int ${name}();\n`,
    );
    write(
      `${name}/hook/build.dart`,
      `import 'package:kit/kit.dart';
      void main(List<String> args) {
        final hook = Hook(args);
        final library = hook.link('${name}', [hook.compile('src/${name}.c')]);
        hook.finish({
          'assets': [bundled('package:${name}/${name}.dart', library)],
          'dependencies': ['\${hook.root}src/${name}.c'],
        });
      }`,
    );
  }

  pubspec("app", NAMES);
  const imports = ["app/label.dart", ...NAMES.map((name) => `${name}/${name}.dart`)];
  const sum = NAMES.map((name) => `${name}()`).join(" + ");
  write(
    "app/bin/app.dart",
    `${imports.map((path) => `import 'package:${path}';\n`).join("")}void main() => print([label, ${sum}]);\n`,
  );
  write("app/label.txt", "sum");
  write(
    "app/tool/label.dart",
    `import 'dart:io';
    void main() => File('lib/label.dart')
      ..createSync(recursive: true)
      ..writeAsStringSync("const label = '\${File('label.txt').readAsStringSync()}';");`,
  );
  const generator = {
    command: ["dart", "tool/label.dart"],
    inputs: ["label.txt"],
    outputs: ["lib/label.dart"],
  };
  write("app/dart-build.config.json", JSON.stringify({ plugins: [["generate", generator]] }));
  return join(dir, "app");
}
