import { renameSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { tempDir, writeTree } from "../support/files.ts";
import { liveCli } from "../vm/live.ts";
import { wordsProject } from "./project.ts";

/** Long enough for a loop to go round several times. */
const QUIET_MS = 2000;
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 120_000 });

test.each([[[]], [["--no-cache"]]])(
  "--watch %j sees new and removed inputs, and comes to rest",
  async (flags) => {
    const app = wordsProject({
      "bin/app.dart": "import 'package:app/gen/a.g.dart';\nvoid main() => print(a);",
    });
    const watch = liveCli(app.root, ["debug", "--watch", "--offline", ...flags], app.env);
    await watch.next(/Watching/);
    await setTimeout(QUIET_MS);
    const builds = () => watch.seen.all.match(/Built in/g).length;
    const atRest = builds();
    // Each change arrives by one rename, so that a busy machine cannot show the watcher half of it.
    const aside = tempDir({ "a.txt": "two", "new/folder/b.txt": "b" });
    renameSync(join(aside, "a.txt"), join(app.root, "words/a.txt"));
    await eventually(() => expect(builds()).toBe(atRest + 1));
    await setTimeout(QUIET_MS);
    expect(builds()).toBe(atRest + 1);

    renameSync(join(aside, "new"), join(app.root, "words/new"));
    await eventually(() => expect(app.list()).toEqual(["a.g.dart", "new_folder_b.g.dart"]));
    await watch.next(/Built in/);
    renameSync(join(app.root, "words/new"), join(aside, "new"));
    await eventually(() => expect(app.list()).toEqual(["a.g.dart"]));
    await watch.next(/Built in/);
    await setTimeout(QUIET_MS);
    // Without the files that came and went, the inputs are those of the second run.
    expect(app.runs()).toBe(flags.length > 0 ? 4 : 3);
    expect(builds()).toBeLessThanOrEqual(atRest + 5);
  },
);

test("run --watch reloads generated code and keeps the state, also past a failure", async () => {
  const app = wordsProject({
    "bin/app.dart": `import 'dart:async';
import 'package:app/gen/a.g.dart';
var ticks = 0;
void tick(_) => print('$a \${++ticks}');
void main() { print('started'); Timer.periodic(Duration(milliseconds: 50), tick); }`,
  });
  const run = liveCli(app.root, ["run", "--watch", "--offline"], app.env);
  await run.next(/^one 3$/m);
  // The new folder of outputs starts one more pass, which must find nothing to reload.
  await setTimeout(QUIET_MS);
  writeTree(app.root, { "words/a.txt": "two" });
  await run.next(/^two \d+$/m);
  writeTree(app.root, { "words/a.txt": "fail" });
  await run.next(/generator-failed/);
  writeTree(app.root, { "words/a.txt": "three" });
  const [, ticks] = await run.next(/^three (\d+)$/m);
  await setTimeout(QUIET_MS);
  expect(Number(ticks)).toBeGreaterThan(3);
  expect(run.seen.stdout.match(/started/g)).toHaveLength(1);
  expect(app.runs()).toBe(4);
  expect(run.seen.all.match(/Reloaded [1-9]/g)).toHaveLength(2);
});

test("a generator that keeps rewriting an input is stopped, and the file is named", async () => {
  const app = wordsProject();
  const restless = `${app.read("tool/words.mjs")}fs.writeFileSync("words/stamp.txt", String(Math.random()));`;
  writeTree(app.root, { "tool/words.mjs": restless });
  const watch = liveCli(app.root, ["debug", "--watch", "--offline"], app.env);
  await watch.next(/words\/stamp.txt changes each time.*generator-loops/);
  await setTimeout(QUIET_MS);
  expect(app.runs()).toBe(3);
});
