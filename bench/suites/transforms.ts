import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Bench, median } from "../harness.ts";

const LIBRARIES = 4000;
const METHODS = 5;

/** A class and a function that uses an earlier library's, which makes a tree of imports. */
function library(id: number, word = "item"): string {
  const methods = Array.from(
    { length: METHODS },
    (_, index) => `  int weigh${index}(int seed) {
    items.add('${word} $seed');
    var sum = seed;
    for (final item in items) {
      sum += item.length * ${index};
    }
    return sum;
  }`,
  );
  return `import 'part_${id >> 1}.dart';

class Part${id} {
  final items = <String>[];
${methods.join("\n")}
}

int run${id}(int seed) => Part${id}().weigh1(seed) + ${id ? `run${id >> 1}(seed)` : 0};
`;
}

/** The transforms' own step after a one-line edit. A hot reload with a transform is in the suite `vm`. */
export default async function transforms(bench: Bench): Promise<void> {
  const ids = Array.from({ length: LIBRARIES }, (_, id) => id);
  const advice = "dart:core#print";
  const plugins = [["instrument", { match: { library: "**" }, enter: advice, exit: advice }]];
  const root = bench.tempDir();
  const write = (path: string, text: string): void => writeFileSync(join(root, path), text);
  for (const folder of ["bin", "lib"]) mkdirSync(join(root, folder));
  write("pubspec.yaml", "name: app\nenvironment:\n  sdk: ^3.6.0\n");
  write("dart-build.config.json", JSON.stringify({ plugins }));
  write("bin/app.dart", "import 'package:app/all.dart';\nvoid main() => print(all.last(1));\n");
  const imports = ids.map((id) => `import 'part_${id}.dart';\n`).join("");
  write("lib/all.dart", `${imports}const all = [${ids.map((id) => `run${id}`)}];\n`);
  for (const id of ids) write(`lib/part_${id}.dart`, library(id));

  const app = { root, cacheDir: bench.tempDir() };
  const build = async (...args: string[]) => {
    const { steps, targets } = JSON.parse(
      (await bench.cli(app, ["debug", "--offline", "--json", ...args])).stdout,
    );
    const secondsIn = (step: string): number => steps.find(({ name }) => name === step).ms / 1000;
    return {
      compiler: secondsIn("frontend"),
      transforms: secondsIn("transforms"),
      bytes: readFileSync(targets[0].artifact),
    };
  };

  await build();
  const rounds: Awaited<ReturnType<typeof build>>[] = [];
  for (let round = 1; round <= bench.rounds; round++) {
    // Each edit has another length, so all that follows it in the kernel moves.
    write("lib/part_1000.dart", library(1000, `item ${10 ** round}`));
    rounds.push(await build());
  }
  const clean = await build("--no-cache");
  if (!rounds.at(-1)?.bytes.equals(clean.bytes)) throw new Error("The rebuild differs from a clean build.");
  const compiler = median(rounds.map((round) => round.compiler));
  bench.record({
    name: `instrument ${LIBRARIES} libraries: after a one-line edit`,
    value: median(rounds.map((round) => round.transforms)),
    unit: "s",
    limit: 1.5,
    note: `${compiler.toFixed(2)} s in the compiler; ${clean.transforms.toFixed(1)} s from clean`,
  });
}
