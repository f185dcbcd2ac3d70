import { describe, expect, test } from "vitest";
import { cliJson } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { liveCli } from "../vm/live.ts";
import { chain, hookWith, pubspecWith } from "./support.ts";

describe.runIf(has("cc"))("an app with a hook of its own", () => {
  const app = chain({
    "app/pubspec.yaml": pubspecWith("app", ["kit"]),
    "app/lib/app.dart": "import 'dart:ffi';\n@Native<Int32 Function()>()\nexternal int v();",
    "app/bin/app.dart": "import 'package:app/app.dart';\nvoid main() => print('v is ' + v().toString());",
    "app/v.c": "__attribute__((weak)) int more() { return 0; }\nint v() { return 1 + more(); }",
    "app/hook/build.dart": hookWith(`
      final sources = Directory('.').listSync(recursive: true).map((file) => file.path).where((path) => path.endsWith('.c'));
      Process.runSync('cc', ['-shared', '-fPIC', '-o', hook.library('v'), ...sources]);
      File('hook.log').writeAsStringSync('\${DateTime.now()}');
      hook.finish({'assets': [bundled('package:app/app.dart', hook.library('v'))]});`),
  });

  test("is rebuilt by the watcher for a source in a new folder, and not for what the hook writes", async () => {
    const run = liveCli(app, ["run", "--watch", "--rerun", "--offline"]);
    await run.next(/v is 1\n/, "stdout");
    // It takes some runs to tell that the log is the hook's.
    const runs = async () => (await cliJson(app, ["debug", "--offline"])).ran.includes("build hook app");
    await expect.poll(runs, { timeout: 60_000 }).toBe(false);
    writeTree(app, { "new/more.c": "int more() { return 10; }" });
    await run.next(/v is 11\n/, "stdout");
    expect(await runs()).toBe(false);
  });
});
