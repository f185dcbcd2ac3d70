import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bench, median } from "../harness.ts";
import { FLUTTER_SHAPED } from "../program.ts";

const REPLACEMENTS = `import 'dart:convert';
import 'dart:math' as math;

void log(Object? text) => print(text);
DateTime now() => DateTime.now();
int? parse(String source, {int? radix}) => int.tryParse(source, radix: radix);
String join<E>(Iterable<E> items, [String separator = '']) => items.join(separator);
T max<T extends num>(T a, T b) => math.max(a, b);
String lower(String text) => text.toLowerCase();
void clear<E>(List<E> items) => items.clear();
String encode(Object? value, {Object? Function(Object?)? toEncodable}) => jsonEncode(value, toEncodable: toEncodable);
`;

const rule = (from: string, to: string): unknown => [
  "replace-calls",
  { from, to: `lib/replacements.dart#${to}` },
];

/** As in a real app, few libraries call each of these. */
const RULES = [
  rule("dart:core#print", "log"),
  rule("dart:core#DateTime.now", "now"),
  rule("dart:core#int.tryParse", "parse"),
  rule("dart:core#Iterable.join", "join"),
  rule("dart:math#max", "max"),
  rule("dart:core#String.toLowerCase", "lower"),
  rule("dart:core#List.clear", "clear"),
];
/** Added to every tenth library. */
const CALLS = `
void callTargets(List<String> words) {
  print([DateTime.now(), int.tryParse(words.join().toLowerCase()), max(words.length, 1)]);
  words.clear();
}
`;

const CASES = [
  { name: "one rule, for a tenth of the libraries", plugins: RULES.slice(0, 1), limit: 0.35 },
  { name: "seven rules, for a tenth of the libraries", plugins: RULES, limit: 0.6 },
  { name: "one rule, for every library", plugins: [rule("dart:convert#jsonEncode", "encode")] },
];

/** The time that rules over all libraries add to a cold build, as a share of the front end's time in the same build. */
export default async function replaceCalls(bench: Bench): Promise<void> {
  const { root } = await bench.checkout(FLUTTER_SHAPED);
  writeFileSync(join(root, "lib/replacements.dart"), REPLACEMENTS);
  const features = readdirSync(dirname(root), { recursive: true, encoding: "utf8" }).filter((path) =>
    /feature_\d*0\.dart$/.test(path),
  );
  for (const file of features.map((path) => join(dirname(root), path)))
    writeFileSync(file, `import 'dart:math';\n${readFileSync(file, "utf8")}${CALLS}`);
  for (const { name, plugins, limit } of CASES) {
    writeFileSync(join(root, "dart-build.config.json"), JSON.stringify({ plugins }));
    const rounds: { ours: number; compiler: number }[] = [];
    for (let round = 0; round < bench.rounds; round++) {
      const trace = join(bench.tempDir(), "trace.json");
      await bench.cli({ root, cacheDir: bench.tempDir() }, ["debug", "--offline", "--trace", trace]);
      const events: { name: string; dur?: number }[] = JSON.parse(readFileSync(trace, "utf8")).traceEvents;
      const secondsIn = (step: string): number =>
        (events.find(({ name }) => name === step)?.dur ?? NaN) / 1e6;
      rounds.push({
        ours: secondsIn("platform-check") + secondsIn("transforms"),
        compiler: secondsIn("frontend"),
      });
    }
    const seconds = (side: "ours" | "compiler"): string =>
      median(rounds.map((round) => round[side])).toFixed(2);
    bench.record({
      name: `Flutter-shaped: ${name}`,
      value: median(rounds.map(({ ours, compiler }) => ours / compiler)),
      unit: "x",
      limit,
      note: `${seconds("ours")} s against ${seconds("compiler")} s`,
    });
  }
}
