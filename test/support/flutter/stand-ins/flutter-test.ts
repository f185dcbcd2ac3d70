import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compileListener } from "./flutter-compile.ts";
import type { FlutterCommand } from "./flutter-options.ts";
import { copyAssets } from "./flutter-web.ts";
import { fail } from "./stand-in.ts";

/**
 * `flutter test` for named suites. As Flutter does, it compiles a listener in a temporary folder,
 * and reports absolute paths. Dart's VM takes the place of flutter_tester, and a suite's `main` is one test.
 */
export async function flutterTest(root: string, command: FlutterCommand) {
  copyAssets(root, "build/unit_test_assets", "debug", "tester");
  const results: { path: string; passed: boolean }[] = [];
  for (const suite of command.rest) {
    const dir = mkdtempSync(join(tmpdir(), "flutter_test_listener."));
    const listener = join(dir, "listener.dart");
    writeFileSync(listener, `import '${pathToFileURL(suite)}' as test;\nvoid main() => test.main();\n`);
    const kernel = await compileListener(root, command, listener);
    const ran = kernel
      ? spawnSync(join(root, "bin/cache/dart-sdk/bin/dart"), ["--enable-asserts", kernel], {
          encoding: "utf8",
        })
      : undefined;
    rmSync(dir, { recursive: true });
    const passed = ran?.status === 0;
    if (ran?.stdout) console.log(ran.stdout.trimEnd());
    console.log(`${passed ? "passed" : "failed"} ${resolve(suite)}: main`);
    results.push({ path: resolve(suite), passed });
  }
  const success = results.every(({ passed }) => passed);
  const events = results.flatMap(({ path, passed }, id) => [
    { type: "suite", suite: { id, path } },
    { type: "testStart", test: { id, suiteID: id } },
    { type: "testDone", testID: id, result: passed ? "success" : "error" },
  ]);
  const report = [...events, { type: "done", success }].map((event) => JSON.stringify(event)).join("\n");
  if (command.has("file-reporter"))
    writeFileSync(command.last("file-reporter").replace(/^json:/, ""), report);
  if (!success) fail("Some tests failed.");
}
