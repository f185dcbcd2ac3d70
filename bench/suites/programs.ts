import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../harness.ts";

const NAMES = ["app", "second", "third", "fourth"];

/** Four executables over the same 100,000 lines, against `dart compile exe` for each in turn. */
export default async function programs(bench: Bench): Promise<void> {
  const app = await bench.checkout(100_000);
  const main = readFileSync(app.entry, "utf8");
  const entryOf = (name: string): string => join(app.root, "bin", `${name}.dart`);
  // Each differs, or the programs would share every step.
  for (const name of NAMES)
    writeFileSync(
      entryOf(name),
      `import 'package:app/${name}.dart';\n${main.replace("print(", "print(own() + ")}`,
    );
  const edit = (name: string, version: number): void => {
    mkdirSync(join(app.root, "lib"), { recursive: true });
    writeFileSync(join(app.root, "lib", `${name}.dart`), `String own() => '${name} ${version}';\n`);
  };
  for (const name of NAMES) edit(name, 0);

  const out = join(bench.tempDir(), "app");
  const compileEach = async (): Promise<void> => {
    for (const name of NAMES) await bench.dart(app.root, ["compile", "exe", "-o", out, entryOf(name)]);
  };
  const ours = (): Promise<unknown> => bench.cli(app, ["release", "--all"]);
  await bench.againstOne(compileEach, [
    {
      name: "release --all, cold",
      limit: 0.55,
      prepare: () => {
        for (const dir of [app.cacheDir, join(app.root, "build")])
          rmSync(dir, { recursive: true, force: true });
      },
      ours,
    },
    {
      name: "release --all, after an edit that one program imports",
      limit: 0.27,
      prepare: (round) => edit("second", round),
      ours,
    },
  ]);
}
