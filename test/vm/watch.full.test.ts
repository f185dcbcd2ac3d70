import { readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { cli, dartProject, pubspec } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { childrenOf, isRunning, toolOf } from "../support/processes.ts";
import { configWith, helloProject, printing } from "../support/programs.ts";
import { olderSdk, sdks } from "../support/sdks.ts";
import { liveCli } from "./live.ts";

const logic = (word: string, rest = "class Shape {}") => ({
  "lib/logic.dart": `String describe(int count) => '${word} $count';\n${rest}\nObject shape = Shape;\n`,
});

const instrumented = (enter = "enter") => ({
  "dart-build.config.json": JSON.stringify({
    plugins: [
      [
        "instrument",
        { match: { library: "package:app/logic.dart" }, enter: `package:app/trace.dart#${enter}` },
      ],
    ],
  }),
});

/** Prints `<calls that the advice saw> <word> <ticks>` all the time. */
const ticker = (files = {}) =>
  dartProject({
    "bin/app.dart": `import 'dart:async';
import 'package:app/logic.dart';
import 'package:app/trace.dart';

var ticks = 0;
void main(List<String> args) {
  print('started $args $shape');
  Timer.periodic(Duration(milliseconds: 50), (_) {
    final text = describe(++ticks);
    print('$calls $text');
  });
}`,
    "lib/trace.dart":
      "var calls = 0;\nvoid enter(String member) { calls++; }\nvoid twice(String member) { calls += 2; }",
    ...logic("first"),
    ...files,
  });

const tick = (word: string) => new RegExp(`^(\\d+) ${word} (\\d+)\\n`, "m");
const starts = (run) => run.seen.stdout.match(/^started/gm).length;

describe("run --watch", () => {
  test.each(sdks)("reloads an instrumented program and keeps its state, with Dart $version", async (dart) => {
    const app = ticker(instrumented());
    const run = liveCli(app, ["run", "--watch", "--", "a"], { DART_SDK: dart.root });
    await run.next(/started \[a\]/);
    let previous = 0;
    for (const word of ["first", "second", "third"]) {
      if (previous) writeTree(app, logic(word));
      const [, calls, ticks] = (await run.next(tick(word), "stdout")).map(Number);
      // Once for each tick: the advice is neither lost nor applied twice.
      expect(calls).toBe(ticks);
      expect(ticks).toBeGreaterThan(previous);
      previous = ticks;
    }
    await run.next(/Reloaded \d librar\w+ in .*package:app\/logic.dart/);
    expect(starts(run)).toBe(1);
    expect(run.seen.all).not.toMatch(/127\.0\.0\.1|dart-build:/);
    run.type("q");
    expect((await run.child).exitCode).toBe(0);

    // The next start begins from the compiler's saved state, which must not hold the transform.
    if (dart === olderSdk) return;
    rmSync(join(app, "dart-build.config.json"));
    expect((await liveCli(app, ["run", "--watch"]).next(tick("third")))[1]).toBe("0");
  });

  test("an edit inside braces reloads its own library alone, with the transform", async () => {
    const braced = (word: string) => ({
      "lib/logic.dart": `String describe(int count) { return '${word} $count'; }\nObject shape = 0;`,
    });
    const app = ticker({ ...instrumented(), ...braced("first") });
    const run = liveCli(app, ["run", "--watch"]);
    await run.next(tick("first"));
    writeTree(app, braced("second"));
    const [, calls, ticks] = await run.next(tick("second"), "stdout");
    expect(calls).toBe(ticks);
    await run.next(/Reloaded 1 library in .*: package:app\/logic.dart\n/);
  });

  test("an edit reaches the libraries that hold copies of a mixin or a constant", async () => {
    const copied = (mixed: string, constant: string) => ({
      "lib/logic.dart": `const word = '${constant}';\nmixin Describing { String describe() { return '${mixed}'; } }`,
    });
    const app = ticker({
      ...instrumented(),
      ...copied("old", "old"),
      "bin/app.dart": `import 'dart:async';
import 'package:app/logic.dart';
import 'package:app/trace.dart';

class Ticker with Describing {
  var ticks = 0;
  void tick(Timer _) {
    final text = describe();
    print('$calls $text-$word \${++ticks}');
  }
}
void main() { Timer.periodic(Duration(milliseconds: 50), Ticker().tick); }`,
    });
    const run = liveCli(app, ["run", "--watch"]);
    await run.next(tick("old-old"));
    for (const constant of ["old", "new"]) {
      writeTree(app, copied("new", constant));
      const [, calls, ticks] = await run.next(tick(`new-${constant}`), "stdout");
      expect(calls).toBe(ticks);
    }
    expect(run.seen.all).not.toContain("Restarted");
  });

  test("survives errors, odd saves and new files, and restarts when it must", async () => {
    const app = ticker(instrumented());
    const file = join(app, "lib/logic.dart");
    const run = liveCli(app, ["run", "--watch"]);
    const shows = async (word: string, callsPerTick = 1) => {
      const [, calls, ticks] = (await run.next(tick(word), "stdout")).map(Number);
      expect(calls).toBe(ticks * callsPerTick);
    };
    await shows("first");

    // An error in one file holds back a good edit of another, until it is mended.
    writeTree(app, { "lib/trace.dart": "oops", ...logic("held") });
    await run.next(/lib\/trace.dart:1:1: error[\s\S]*?keeps running its old code/);
    await run.next(tick("first"));
    writeTree(app, {
      "lib/trace.dart":
        "var calls = 0;\nvoid enter(String m) { calls++; }\nvoid twice(String m) { calls += 2; }",
    });
    await shows("held");

    for (const word of ["renamed", "again"]) {
      writeFileSync(`${file}.tmp`, logic(word)["lib/logic.dart"]);
      renameSync(`${file}.tmp`, file);
      await shows(word);
    }
    for (let save = 1; save <= 30; save++) {
      writeTree(app, logic(`burst${save}`));
      await new Promise((resolve) => setTimeout(resolve, save));
    }
    await shows("burst30");

    const importing = `import 'new/deep/word.dart';\n${logic("$word")["lib/logic.dart"]}`;
    writeTree(app, { "lib/logic.dart": importing });
    await run.next(/word.dart[\s\S]*?keeps running/);
    for (const word of ["created", "edited"]) {
      writeTree(app, { "lib/new/deep/word.dart": `\uFEFFString get word => '${word}';\r\n` });
      await shows(word);
    }
    expect(starts(run)).toBe(1);

    writeTree(app, logic("enum", "enum Shape { round }"));
    await run.next(/cannot reload this change.*Shape[\s\S]*?Restarted[\s\S]*?started/);
    await shows("enum");

    writeTree(app, { "dart-build.config.json": "{ nonsense" });
    await run.next(/config.json.*error[\s\S]*?keeps running/);
    writeTree(app, instrumented("twice"));
    await run.next(/config or the packages changed[\s\S]*?started/);
    writeTree(app, logic("last", "enum Shape { round }"));
    await shows("last", 2);
    expect(childrenOf(run.pid)).toHaveLength(2);
  });

  test("takes keys: e evaluates, r reloads, R restarts", async () => {
    const run = liveCli(ticker(), ["run", "--watch"]);
    await run.next(tick("first"));
    run.type("e ticks = 5000\n");
    await run.next(/first 500\d/);
    run.type("e\r\n[describe(1), 'q & r=中' * 40]\r\n");
    await run.next(/^\[first 1, (q & r=中){40}\]$/m);
    run.type("e nope\nr");
    await run.next(/error: Undefined name 'nope'[\s\S]*?Nothing has changed/);
    run.type("R");
    await run.next(/Restarted[\s\S]*?started[\s\S]*?first 1\n/);
  });

  test("keeps the old code when a transform fails, and passes on what it reports", async () => {
    const failing = configWith(`hooks.transformKernel.tap("mine", (program, build) => {
      const text = program.libraries("**/logic.dart").map((library) => program.source(library.fileUri).text).join();
      if (text.includes("thrown")) throw new Error("No thanks");
      if (text.includes("reported")) build.report({ code: "mine", severity: "error", message: "Not that" });
    });`);
    const app = ticker(failing);
    const run = liveCli(app, ["run", "--watch"]);
    await run.next(tick("first"));
    for (const [word, message] of [
      ["thrown", /No thanks/],
      ["reported", /Not that/],
      ["reported again", /Not that/],
    ] as const) {
      writeTree(app, logic(word));
      await run.next(message);
      await run.next(tick("first"));
    }
    writeTree(app, logic("fine"));
    await run.next(tick("fine"));
    expect(starts(run)).toBe(1);
  });

  test("a library that is imported again has its edits, also after errors and a restart", async () => {
    const using = (word: string, library = "", more = "") => ({
      "lib/logic.dart": `${library && `import '${library}.dart';`} Object shape = 1;
        String describe(int count) { ${more} return '${word}\${${library ? `${library}()` : "''"}} $count'; }`,
    });
    const old = (text: string) => ({ "lib/old.dart": `String old() { return '${text}'; }` });
    const app = ticker({
      ...using("a", "old"),
      ...old("1"),
      "lib/mid.dart": "import 'old.dart'; String mid() => old();",
    });
    const run = liveCli(app, ["run", "--watch"]);
    const save = (files, expected: RegExp) => writeTree(app, files) && run.next(expected);
    await run.next(tick("a1"));
    await save(using("b"), tick("b"));
    await save({ ...old("2"), ...using("c") }, tick("c"));
    await save(using("d", "old"), tick("d2"));

    await save(using("e"), tick("e"));
    for (const library of ["", "mid"]) {
      if (library) await save(using("g", library), tick("g2"));
      await save(using("f", library, "typo;"), /keeps running its old code/);
      await save(using("f", library), tick(library ? "f2" : "f"));
    }
    run.type("R\n");
    await run.next(/started[\s\S]*? f2 /);
  });

  test("with two rules, constants keep their locations, and the program restarts if a rule's function moves", async () => {
    const page = (word: string) => ({
      "lib/logic.dart": `import 'marks.dart'; Object shape = 1;
        String describe(int count) { return '${word}\${DateTime.now().year}-\${(none as Located).place?.line} $count'; }`,
    });
    const plugins = [
      ["replace-calls", { from: "dart:core#DateTime.now", to: "lib/clock.dart#now" }],
      ["track-creation", { base: "lib/marks.dart#Base", interface: "lib/marks.dart#Located" }],
    ];
    const app = ticker({
      ...page("a"),
      "lib/clock.dart": "DateTime now() { return DateTime(2001); }",
      "lib/marks.dart": `abstract class Located { Place? get place; } class Base { const Base(); }
        class Place { const Place({required this.line}); final int line; } const none = Base();`,
      "dart-build.config.json": JSON.stringify({ plugins }),
    });
    const run = liveCli(app, ["run", "--watch"]);
    await run.next(tick("a2001-2"), "stdout");
    writeTree(app, { ...page("b"), "lib/clock.dart": "DateTime now() { return DateTime(2002); }" });
    expect([(await run.next(/ b2002-(\w+) /, "stdout"))[1], starts(run)]).toEqual(["2", 1]);
    writeTree(app, {
      "lib/time.dart": "DateTime now() => DateTime(2003);",
      "lib/clock.dart": "export 'time.dart';",
    });
    await run.next(tick("b2003-2"), "stdout");
    expect(starts(run)).toBe(2);
  });

  test("waits for a program that does not compile yet, and with --rerun outlives it", async () => {
    const app = dartProject({ "bin/app.dart": "void mian() {}" });
    const run = liveCli(app, ["run", "--rerun"]);
    await run.next(/main-missing[\s\S]*?Waiting for changes/);
    writeTree(app, { "bin/app.dart": printing("nope") });
    await run.next(/Undefined name[\s\S]*?Waiting for changes/);
    writeTree(app, { "bin/app.dart": printing("'one'") });
    await run.next(/one\n[\s\S]*?ended with status 0/);

    const dependency = tempDir({ "pubspec.yaml": pubspec("dep"), "lib/dep.dart": "const two = 2;" });
    writeTree(app, {
      "pubspec.yaml": pubspec("app", `dependencies:\n  dep:\n    path: ${dependency}\n`),
      "bin/app.dart": printing("two", "import 'package:dep/dep.dart';"),
    });
    await run.next(/^2\n[\s\S]*?ended with status 0/m);
    writeTree(dependency, { "lib/dep.dart": "const two = 22;" });
    await run.next(/^22\n/m);
    expect(run.seen.stdout).toBe("one\n2\n22\n");
  });

  test.each([
    ["the program", 137, /ended with status 137/],
    ["dart-build", 143, /^/],
  ])("leaves nothing behind when %s is ended", async (victim, exitCode, message) => {
    const temporary = tempDir();
    const run = liveCli(ticker(), ["run", "--watch"], { TMPDIR: temporary });
    await run.next(tick("first"));
    const [program, compiler] = [
      await toolOf(run.pid, "--enable-vm-service=0/127.0.0.1"),
      await toolOf(run.pid, "frontend_server"),
    ];
    if (victim === "dart-build") run.child.kill("SIGTERM");
    else process.kill(program, "SIGKILL");
    expect(await run.child).toMatchObject({ exitCode, stderr: expect.stringMatching(message) });
    expect([program, compiler].filter(isRunning)).toEqual([]);
    expect(readdirSync(temporary)).toEqual([]);
  });

  test("goes on when the compiler is killed: the next edit restarts the program, and the one after reloads", async () => {
    const app = ticker();
    const run = liveCli(app, ["run", "--watch"]);
    await run.next(tick("first"));
    process.kill(await toolOf(run.pid, "frontend_server"), "SIGKILL");
    writeTree(app, logic("second"));
    await run.next(/The compiler had to be started again[\s\S]*?Restarted/);
    await run.next(tick("second"), "stdout");
    writeTree(app, logic("third"));
    await run.next(tick("third"), "stdout");
    expect(starts(run)).toBe(2);
  });

  test("restarts a snapshot, which cannot be reloaded", async () => {
    const app = helloProject();
    const run = liveCli(app, ["run", "--rerun", "--format", "jit"]);
    await run.next(/hello\n/);
    writeTree(app, { "bin/app.dart": printing("'changed'") });
    await run.next(/changed\n/);
  });
});

describe("a build with --watch", () => {
  test("runs again for a source or a new config, not for its own files, and goes on after a failure", async () => {
    const app = helloProject();
    const run = liveCli(app, ["debug", "--watch"]);
    await run.next(/Built[\s\S]*?Watching/);
    writeTree(app, { "bin/app.dart": printing("nope") });
    await run.next(/Changed: bin\/app.dart[\s\S]*?Undefined name[\s\S]*?Watching/);
    writeTree(app, { "bin/app.dart": printing("1"), "notes.txt": "" });
    await run.next(/Built[\s\S]*?Watching/);
    writeTree(app, { "dart-build.config.json": '{ "out": "elsewhere" }' });
    await run.next(/elsewhere\/[\s\S]*?Watching/);
    await vi.waitUntil(() => childrenOf(run.pid).length === 0);
    run.child.kill("SIGINT");
    expect((await run.child).exitCode).toBe(130);
    // A save empties the file first, which a busy machine may show as a change of its own.
    expect(new Set(run.seen.all.match(/(?<=Changed: ).*/g))).toEqual(
      new Set(["bin/app.dart", "dart-build.config.json"]),
    );
  });

  test("is refused where it could never succeed", async () => {
    expect(await cli(tempDir(), ["release", "--watch"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("project-not-found"),
    });
    expect((await cli(helloProject(), ["release", "--watch", "--json"])).exitCode).toBe(2);
  });
});
