import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { layOutFlutterSdk } from "../../test/support/flutter/layout.ts";
import type { Bench } from "../harness.ts";

const ASSETS_PER_FOLDER = 50;

export default async function assets(bench: Bench): Promise<void> {
  const flutter = bench.tempDir();
  layOutFlutterSdk(flutter, bench.sdk);
  const args = ["debug", "--target", "linux-x64", "--flutter-sdk", flutter, "--offline"];
  const prepared = async (files: number, packages: number) => {
    const app = { root: generateApp(bench.tempDir(), files, packages), cacheDir: bench.tempDir() };
    await bench.cli(app, args);
    return app;
  };
  const [bare, usual, huge] = [await prepared(0, 0), await prepared(2_000, 150), await prepared(20_000, 150)];
  // The digest of a file is remembered only once the file is a few seconds old.
  await setTimeout(3000);
  for (const app of [bare, usual, huge]) await bench.cli(app, args);

  const idle = await bench.paired({
    ours: () => bench.cli(usual, args),
    baseline: () => bench.cli(bare, args),
  });
  bench.record({
    name: "no change: 2,000 assets and 150 packages against none",
    value: idle.ratio,
    unit: "x",
    limit: 2.5,
    note: idle.note,
  });

  const growth = await bench.paired({
    ours: () => bench.cli(huge, args),
    baseline: () => bench.cli(usual, args),
  });
  bench.record({
    name: "no change: 20,000 assets against 2,000",
    value: growth.ratio,
    unit: "x",
    limit: 10,
    note: growth.note,
  });

  const added = await bench.paired({
    prepare: (round) => writeFileSync(join(usual.root, `img0/new${round}.png`), "new"),
    ours: () => bench.cli(usual, args),
    baseline: () => bench.cli(bare, args),
  });
  bench.record({ name: "one new asset among 2,000", value: added.ours, unit: "s" });
}

/** An app with `files` images of 4 KB, half of them 2x variants, and `packages` dependencies with licenses. */
function generateApp(dir: string, files: number, packages: number): string {
  const write = (path: string, content: string): void => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  };
  const head = (name: string): string => `name: ${name}\nenvironment:\n  sdk: ^3.9.0\n`;
  let dependencies = "dependencies:\n  flutter:\n    sdk: flutter\n";
  for (let index = 0; index < packages; index++) {
    write(`p${index}/pubspec.yaml`, head(`p${index}`));
    write(`p${index}/LICENSE`, `The terms of p${index}.\n`.repeat(60));
    dependencies += `  p${index}:\n    path: ../p${index}\n`;
  }
  const folders = new Set<string>();
  for (let index = 0; index < files / 2; index++) {
    const folder = `img${Math.floor(index / ASSETS_PER_FOLDER)}/`;
    folders.add(folder);
    for (const variant of ["", "2x/"])
      write(`app/${folder}${variant}${index}.png`, `${variant}${index}`.padEnd(4096));
  }
  write(
    "app/pubspec.yaml",
    `${head("app")}${dependencies}flutter:\n  assets: [${[...folders].join(", ")}]\n`,
  );
  write("app/lib/main.dart", "void main() {}\n");
  return join(dir, "app");
}
