import { expect, test } from "vitest";
import { dartProject } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { liveCli } from "../vm/live.ts";
import { configure } from "./support/projects.ts";

const word = (text: string, parameter = "") => ({
  "lib/word.dart": `String word(${parameter}) => '${text}';`,
});

function ticker(plugins: unknown[]) {
  const app = dartProject({
    ...word("first"),
    "lib/user.dart": "import 'word.dart';\nIterable<String> words() sync* { yield word(); }",
    "lib/advice.dart": `var calls = 0;
R count<R>(String member, Object? self, List<Object?> args, R Function(List<Object?>) proceed) {
  calls++;
  return proceed(args);
}`,
    "bin/app.dart": `import 'dart:async';
import 'package:app/advice.dart';
import 'package:app/user.dart';
var ticks = 0;
void main() => Timer.periodic(Duration(milliseconds: 50), (_) => print('\${words().first} \${calls / ++ticks} $ticks'));`,
  });
  return { app, run: liveCli(configure(app, plugins), ["run", "--watch"]) };
}

const around = [
  "around",
  { match: { library: ["lib/word.dart", "lib/user.dart"] }, advice: "lib/advice.dart#count" },
];
/** Both functions have been advised exactly once in every tick so far. */
const tick = (text: string) => new RegExp(`^${text} 2\\.0 \\d+\\n`, "m");

test("a reload leaves out the importers that came out the same, and takes those that a new signature concerns", async () => {
  const { app, run } = ticker([around]);
  await run.next(tick("first"), "stdout");
  writeTree(app, word("second"));
  await run.next(tick("second"), "stdout");
  await run.next(/Reloaded 1 library in .*: package:app\/word.dart\n/);
  writeTree(app, word("third", "[int n = 0]"));
  await run.next(tick("third"), "stdout");
  await run.next(/Reloaded 2 libraries in /);
  writeTree(app, word("first"));
  await run.next(tick("first"), "stdout");
  expect(run.seen.all).not.toContain("Restarted");
});

test("a program with hide-strings is reloaded", async () => {
  const { app, run } = ticker([around, "hide-strings"]);
  await run.next(tick("first"), "stdout");
  writeTree(app, word("second"));
  await run.next(tick("second"), "stdout");
  expect(run.seen.all).not.toContain("Restarted");
});
