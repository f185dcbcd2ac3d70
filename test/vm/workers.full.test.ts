import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa, execaSync } from "execa";
import { expect, test } from "vitest";
import { built, cli, cliJson, dartProject, pubspec, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { sdk } from "../support/sdks.ts";
import { liveCli } from "./live.ts";

const SERVICE = {
  "lib/service.dart": "String real() => 'real'; String fake() => 'fake';",
  "dart-build.config.yaml":
    'plugins: [[replace-calls, {from: "lib/service.dart#real", to: "lib/service.dart#fake"}]]',
};

const worker = (name: string) => `import 'dart:isolate'; import 'package:app/service.dart';
var starts = 0;
void main(List<String> args, SendPort port) {
  port.send('${name} \${real()} \${const String.fromEnvironment('API')} \${++starts} \${args.join()}');
}`;

const ASK = `Future<Object?> ask(Uri uri) async {
  final port = ReceivePort();
  try {
    await Isolate.spawnUri(uri, ['arg'], port.sendPort, onError: port.sendPort);
    return await port.first;
  } finally {
    port.close();
  }
}`;

const program = (body: string) => `import 'dart:io'; import 'dart:isolate'; import 'package:app/service.dart';
${ASK}
void main(List<String> args) async { real(); ${body} }`;

test("a worker gets the defines and transforms in every mode, however the program names it", async () => {
  const root = dartProject({
    ...SERVICE,
    "lib/in_lib.dart": worker("lib"),
    "bin/jobs/inner.dart": worker("inner"),
    "bin/jobs/outer.dart": `import 'dart:isolate'; ${ASK}
      void main(_, SendPort port) async => port.send(await ask(Uri.parse('inner.dart')));`,
    "bin/jobs/by_script.dart": `import 'dart:io'; import 'dart:isolate'; ${ASK}
      void main(_, SendPort port) async => port.send(await ask(Platform.script.resolve('inner.dart')));`,
    "bin/jobs/in_run.dart": `import 'dart:io'; import 'dart:isolate'; ${ASK}
      void main(_, SendPort port) async => port.send(await Isolate.run(() => ask(Platform.script.resolve('inner.dart'))));`,
    "bin/jobs/in_spawn.dart": `import 'dart:isolate'; ${ASK}
      void relay(SendPort port) async => port.send(await Isolate.run(() => ask(Uri.parse('inner.dart'))));
      void main(_, SendPort port) => Isolate.spawn(relay, port, onError: port);`,
    "bin/near.dart": worker("near"),
    "bin/job_a.dart": worker("job"),
    "bin/alias.dart": "export 'near.dart';",
    "lib/names.dart": "final alias = Uri.parse('alias.dart');",
    "bin/plain.dart": "void main() => print('no arguments');",
    "bin/not_a_worker.dart": "void main() => This does not compile.",
    "bin/app.dart":
      "import 'package:app/names.dart';" +
      program(`
      const unrelated = 'not_a_worker.dart';
      print(await ask(Uri.parse('package:app/in_lib.dart')));
      print(await ask(Uri.parse(Platform.script.path.endsWith('.dart') ? 'near.dart' : 'near.aot')));
      print(await ask(Platform.script.resolve('near.dart')));
      print(await ask(Uri.file('jobs/outer.dart')));
      print(await ask(File('bin/job_\${args.isEmpty ? 'a' : args.single}.dart').absolute.uri));
      print(await ask(Uri.file([File.fromUri(Platform.script).parent.path, 'jobs', 'inner.dart'].join('/'))));
      print(await ask(alias));
      print(await ask((await Isolate.resolvePackageUri(Uri.parse('package:app/in_lib.dart')))!));
      print(await ask(Uri.file('jobs/by_script.dart')));
      print(await ask((await Isolate.resolvePackageUri(Uri.parse('package:app/names.dart')))!.resolve('in_lib.dart')));
      print(await ask((await Isolate.resolvePackageUri(Uri.parse('package:app/')))!.resolve('in_lib.dart')));
      print(await ask(Uri.file('jobs/in_run.dart')));
      print(await Isolate.run(() => ask(Uri.file('jobs/in_spawn.dart'))));
      final exit = ReceivePort();
      await Isolate.spawnUri(Uri.parse('plain.dart'), [unrelated], null, onExit: exit.sendPort);
      await exit.first;`),
  });
  const answers = [
    "lib",
    "near",
    "near",
    "inner",
    "job",
    "inner",
    "near",
    "lib",
    "inner",
    "lib",
    "lib",
    "inner",
    "inner",
  ].map((name) => `${name} fake staging 1 arg`);
  for (const mode of ["debug", "release"]) {
    const report = await built(root, [mode, "bin/app.dart", "--offline", "-DAPI=staging"]);
    expect(report.diagnostics.filter(({ severity }) => severity !== "info")).toEqual([]);
    expect((await runBuilt(report, [], { cwd: root })).stdout.split("\n")).toEqual([
      ...answers,
      "no arguments",
    ]);
    expect((await built(root, [mode, "bin/app.dart", "--offline", "-DAPI=staging"])).ran).toEqual([]);
  }
});

test("a worker that the build cannot find never runs without the transforms", async () => {
  const root = dartProject({
    ...SERVICE,
    "bin/worker.dart": worker("listed"),
    "bin/app.dart": program("print(await ask(Uri.parse(args.isEmpty ? 'known.dart' : args.single)));"),
    "bin/known.dart": worker("known"),
  });
  const run = () => cli(root, ["run", "bin/app.dart", "--offline", "--", "worker.dart"]);
  const unknown = await run();
  expect([unknown.exitCode, unknown.stderr]).toEqual([
    1,
    expect.stringMatching(/bin\/app.dart:5:19: error.*worker-unknown/),
  ]);
  const listing = (workers: string) => ({
    "dart-build.config.yaml": SERVICE["dart-build.config.yaml"].replace(
      "[[",
      `[[frontend, {workers: [${workers}]}], [`,
    ),
  });
  writeTree(root, listing(""));
  expect((await run()).stderr).toContain(
    "IsolateSpawnException: worker.dart would run without the transforms",
  );
  writeTree(root, listing("bin/worker.dart"));
  expect(await run()).toMatchObject({ stdout: "listed fake  1 arg", stderr: "" });
});

test("a worker that a downloaded package starts gets the config, be it the project's or its own", async () => {
  const cache = tempDir({
    "hosted/host/pool-1.0.0/pubspec.yaml": pubspec("pool"),
    "hosted/host/pool-1.0.0/lib/pool.dart": `import 'dart:isolate'; ${ASK}
      Future<void> own(SendPort exit) => Isolate.spawnUri(Uri.parse('package:pool/own.dart'), [], null, onExit: exit);`,
    "hosted/host/pool-1.0.0/lib/own.dart": "void main() => print(const String.fromEnvironment('API'));",
  });
  const root = dartProject({
    ...SERVICE,
    "pubspec.yaml": pubspec("app", `dependencies: {pool: {path: ${join(cache, "hosted/host/pool-1.0.0")}}}`),
    "lib/named.dart": worker("named"),
    "bin/app.dart": `import 'dart:isolate'; import 'package:pool/pool.dart'; import 'package:app/service.dart';
      void main(List<String> args) async {
        real();
        final exit = ReceivePort();
        await own(exit.sendPort);
        await exit.first;
        for (final uri in ['package:app/named.dart']) print(await ask(Uri.parse(uri)));
      }`,
  });
  const { stdout, stderr } = await cli(root, ["run", "--offline", "-DAPI=staging"]);
  expect([stdout, stderr]).toEqual(["staging\nnamed fake staging 1 arg", ""]);
});

test("a list that grows and an override are followed, and a file that is no source is reported", async () => {
  const kernel = async (body: string, rest = "") => {
    const root = dartProject({
      ...Object.fromEntries(
        ["bin/a", "bin/b", "bin/c", "build/d", "plugin/e", "bin/jobs/f"].map((name) => [
          `${name}.dart`,
          "void main() {}",
        ]),
      ),
      "plugin/pubspec.yaml": pubspec("plugin"),
      "bin/app.dart": `import 'dart:isolate'; ${rest}
        void start(String name) => Isolate.spawnUri(Uri.parse(name), [], null);
        void main(List<String> args) { ${body}; }`,
    });
    const { diagnostics } = await built(root, ["debug", "bin/app.dart", "--offline", "-DA=1"]);
    return diagnostics.map(({ code, message }) => /starts (.*) from/.exec(message)?.[1] ?? code);
  };
  const classes = "class A { String get name => 'a.dart'; } class B extends A { get name => 'b.dart'; }";
  const grown =
    "final A job = B(); final names = [job.name]; names.add('c.dart'); for (final n in names) start(n)";
  expect(await kernel(grown, classes)).toEqual(["bin/a.dart, bin/b.dart, bin/c.dart"]);
  const jobs = `class Job { const Job(this.name); final String name; }
    class Mail extends Job { Mail() : super('b.dart'); }`;
  const made = "for (final job in [Job('a.dart'), Mail(), const Job('c.dart')]) start(job.name)";
  expect(await kernel(made, jobs)).toEqual(["bin/a.dart, bin/b.dart, bin/c.dart"]);
  expect(await kernel("start('a.dart'); ['b.dart'].forEach(start)")).toEqual([
    "worker-unknown",
    "bin/a.dart",
  ]);
  expect(await kernel("start('jobs/' + args.single + '.dart')")).toEqual(["bin/jobs/f.dart"]);
  const others = "start('build/d.dart'); start('plugin/e.dart'); start('./' + args.single + '.dart')";
  expect(await kernel(others)).toEqual(["worker-unknown", "no worker"]);
});

test.each([
  ["a data: URI", "Isolate.spawnUri(Uri.parse('data:application/dart,void main() {}'), [], null);"],
  ["a hybrid isolate", "spawnHybridUri('server.dart');"],
])("%s would lose the transforms, so the build fails", async (_, call) => {
  const api = tempDir({ "pubspec.yaml": pubspec("test_api"), "lib/api.dart": "spawnHybridUri(uri) {}" });
  const root = dartProject({
    ...SERVICE,
    "pubspec.yaml": pubspec("app", `dependencies: {test_api: {path: ${api}}}`),
    "bin/app.dart": `import 'package:test_api/api.dart'; ${program(call).replace(ASK, "")}`,
  });
  expect((await cliJson(root, ["debug", "--offline"])).error).toMatchObject({ code: "worker-unknown" });
});

test("a release finds a worker by its resolved URI from any folder, and resolves other URIs as it would without one", async () => {
  const root = dartProject({
    ...SERVICE,
    "lib/worker.dart": worker("lib"),
    "bin/app.dart": program(
      `print(await ask((await Isolate.resolvePackageUri(Uri.parse('package:app/worker.dart')))!));
      print((await Isolate.resolvePackageUri(Uri.parse('package:app/')))?.scheme);`,
    ),
  });
  const report = await built(root, ["release", "--offline"]);
  expect((await runBuilt(report, [], { cwd: tempDir() })).stdout).toBe("lib fake  1 arg\nfile");
  const shipped = join(tempDir(), "app");
  copyFileSync(report.artifact, shipped);
  expect((await execa(shipped)).stdout).toBe("lib fake  1 arg\nnull");
});

test("a worker finds the files beside its source", async () => {
  const root = dartProject({
    ...SERVICE,
    "bin/jobs/data.txt": "found",
    "bin/jobs/reader.dart": `import 'dart:io'; import 'dart:isolate';
      void main(_, SendPort port) => port.send(File.fromUri(Platform.script.resolve('data.txt')).readAsStringSync());`,
    "bin/app.dart": program("print(await ask(File('bin/jobs/reader.dart').absolute.uri));"),
  });
  for (const mode of [["debug"], ["release", "--format", "kernel"]])
    expect((await runBuilt(await built(root, [...mode, "--offline"]), [], { cwd: root })).stdout).toBe(
      "found",
    );
});

const EDITED = "Uri.parse(Platform.script.toString().replaceFirst('app.dart', 'other.dart'))";
const REFUSED = "is the built program, whose URI does not hold the name of its source";

/** Answers as a worker, so that a second start shows at once. */
const selfStarter = (...uris: string[]) => `import 'dart:io'; import 'dart:isolate'; ${ASK}
  void main(List<String> args, [SendPort? port]) async {
    if (port != null) return port.send('itself \${Platform.script.path.endsWith('.dart') ? 'source' : 'built'}');
    for (final uri in <Uri>[${uris.join(", ")}]) print(await ask(uri).catchError((error) => error));
  }`;

test.each(["debug", "release"])(
  "in %s, an edit of the script's URI is reported, and never starts the program again",
  async (mode) => {
    const root = dartProject({
      "bin/other.dart": "void main() {}",
      "bin/app.dart": selfStarter(EDITED, "Platform.script", "Uri.parse('app.dart')"),
    });
    const report = await built(root, [mode, "bin/app.dart", "--offline"]);
    expect(report.diagnostics).toContainEqual(
      expect.objectContaining({
        code: "worker-unknown",
        message: expect.stringContaining("Platform.script"),
      }),
    );
    expect((await runBuilt(report)).stdout.split("\n")).toEqual([
      expect.stringContaining(REFUSED),
      "itself built",
      "itself built",
    ]);
  },
);

test("an edit of the script's URI is refused under --watch too, even if the workers are listed", async () => {
  const root = dartProject({
    "dart-build.config.yaml": "plugins: [[frontend, {workers: [bin/other.dart]}]]",
    "bin/other.dart": "void main() {}",
    "bin/app.dart": selfStarter(EDITED),
  });
  const run = liveCli(root, ["run", "bin/app.dart", "--watch", "--rerun", "--offline"]);
  expect((await run.next(new RegExp(`itself (built|source)|${REFUSED}`)))[0]).toBe(REFUSED);
});

test("an executable can start itself, also by its path", async () => {
  const root = dartProject({
    "bin/app.dart": selfStarter("Platform.script", "Uri.file(Platform.script.toFilePath())"),
  });
  expect((await runBuilt(await built(root, ["release", "--offline"]))).stdout).toBe(
    "itself built\nitself built",
  );
});

test("one value of Platform.script gives both a worker and a child process the config", async () => {
  const root = dartProject({
    ...SERVICE,
    "bin/near.dart": worker("near"),
    "bin/app.dart": program(`if (args.isNotEmpty) return print('child \${real()}');
      final script = Platform.script;
      print(await ask(script.resolve('near.dart')));
      stdout.write(Process.runSync(Platform.resolvedExecutable, [script.toFilePath(), 'child']).stdout);`),
  });
  expect((await cli(root, ["run", "bin/app.dart", "--offline"])).stdout).toBe("near fake  1 arg\nchild fake");
});

test("in a debug build, a file that is no known worker is found from the source, as under dart", async () => {
  const answer = (name: string) => `void main(_, port) => port.send('${name}');`;
  const root = dartProject({
    "bin/near.dart": answer("near"),
    "tool/far.dart": answer("far"),
    "bin/app.dart": `import 'dart:io'; import 'dart:isolate'; ${ASK}
      void main(List<String> args) async { for (final name in args) print(await ask(Platform.script.resolve(name))); }`,
  });
  const report = await built(root, ["debug", "bin/app.dart", "--offline"]);
  expect((await runBuilt(report, ["near.dart", "../tool/far.dart"])).stdout).toBe("near\nfar");
});

test("a release finds a compiled worker beside itself", async () => {
  const root = dartProject({
    "lib/service.dart": SERVICE["lib/service.dart"],
    "bin/worker.dart": worker("compiled"),
    "bin/app.dart": program("print(await ask(Uri.parse('worker.aot')));"),
  });
  const report = await built(root, ["release", "bin/app.dart", "--offline"]);
  const output = join(dirname(report.artifact), "worker.aot");
  execaSync(sdk.dart, ["compile", "aot-snapshot", "bin/worker.dart", "-o", output], { cwd: root });
  expect((await runBuilt(report)).stdout).toBe("compiled real  1 arg");
});

test("a running worker is hot reloaded, and a new one restarts the program", async () => {
  const ticker = (text: string) => `import 'dart:async';
    var ticks = 0;
    String say() { return '${text}'; }
    void main() => Timer.periodic(Duration(milliseconds: 50), (_) => print('\${say()} \${++ticks}'));`;
  const app = (name: string) => `import 'dart:isolate';
    void main() { ReceivePort(); Isolate.spawnUri(Uri.parse('${name}'), [], null); }`;
  const root = dartProject({
    "bin/app.dart": app("one.dart"),
    "bin/one.dart": ticker("old"),
    "bin/two.dart": ticker("two"),
  });
  const run = liveCli(root, ["run", "bin/app.dart", "--watch", "--offline"]);
  await run.next(/old 2/);
  writeTree(root, { "bin/one.dart": ticker("new") });
  expect(Number((await run.next(/new (\d+)/))[1])).toBeGreaterThan(2);
  writeTree(root, { "bin/app.dart": app("two.dart") });
  await run.next(/new worker[\s\S]*two 1\b/);
});

test("a reload accepts a call whose URI comes from an unchanged library, but not one that is unknown", async () => {
  const pool = (text: string, uri = "name") => `import 'dart:isolate';
    String say() { return '${text}'; }
    void start(String name) { Isolate.spawnUri(Uri.parse(${uri}), [], null); }`;
  const app = `import 'dart:async'; import 'package:app/pool.dart'; import 'package:app/service.dart';
    void main() { start('one.dart'); Timer.periodic(Duration(milliseconds: 50), (_) => print('\${say()} \${real()}')); }`;
  const root = dartProject({
    ...SERVICE,
    "lib/pool.dart": pool("old"),
    "bin/app.dart": app,
    "bin/one.dart": "void main() {}",
  });
  const run = liveCli(root, ["run", "bin/app.dart", "--watch", "--offline"]);
  await run.next(/old fake/);
  writeTree(root, { "lib/pool.dart": pool("new") });
  expect((await run.next(/new fake|worker-unknown/))[0]).toBe("new fake");
  writeTree(root, { "lib/pool.dart": pool("last", "Uri.base.query") });
  expect((await run.next(/last fake|worker-unknown/))[0]).toBe("worker-unknown");
});

test.each([[[]], [["--release"]]])(
  "under run %j, forty busy workers leave the main isolate its turn",
  async (flags) => {
    const root = dartProject({
      "bin/busy.dart": "import 'dart:isolate'; void main(_, SendPort port) { port.send(1); for (;;) {} }",
      "bin/app.dart": `import 'dart:io'; import 'dart:isolate';
      void main() async {
        final port = ReceivePort();
        for (var i = 0; i < 40; i++) Isolate.spawnUri(Uri.parse('busy.dart'), [], port.sendPort);
        print(await port.take(40).length);
        exit(0);
      }`,
    });
    expect((await cli(root, ["run", "--offline", ...flags])).stdout).toBe("40");
  },
);
