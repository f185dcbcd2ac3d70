import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { fail } from "./stand-in.ts";

/**
 * `flutter test` for named suites. As Flutter does, it compiles a listener in a temporary folder through the
 * starter, and reports absolute paths. Dart's VM takes the place of flutter_tester, and a suite's `main` is one test.
 */
export function flutterTest(root: string, args: string[]) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      "frontend-server-starter-path": { type: "string" },
      "dart-define": { type: "string", multiple: true, default: [] },
      "file-reporter": { type: "string" },
      coverage: { type: "boolean" },
    },
  });
  const sdk = join(root, "bin/cache/dart-sdk");
  const dart = (...words: string[]) => spawnSync(join(sdk, "bin/dart"), words, { encoding: "utf8" });
  const results = positionals.map((suite) => {
    const dir = mkdtempSync(join(tmpdir(), "flutter_test_listener."));
    const [listener, kernel] = [join(dir, "listener.dart"), join(dir, "listener.dart.dill")];
    writeFileSync(listener, `import '${pathToFileURL(suite)}' as test;\nvoid main() => test.main();\n`);
    const compiled = dart(
      values["frontend-server-starter-path"],
      ...["--sdk-root", `${sdk}/`, "--platform", "lib/_internal/vm_platform_strong.dill", "--incremental"],
      ...["--packages", resolve(".dart_tool/package_config.json"), "--output-dill", kernel],
      ...values["dart-define"].map((define) => `-D${define}`),
      listener,
    );
    const passed = compiled.status === 0 && dart("--enable-asserts", kernel).status === 0;
    rmSync(dir, { recursive: true });
    if (compiled.status !== 0) process.stderr.write(compiled.stdout + compiled.stderr);
    console.log(`${passed ? "passed" : "failed"} ${resolve(suite)}: main`);
    return { path: resolve(suite), passed };
  });
  const success = results.every(({ passed }) => passed);
  const events = results.flatMap(({ path, passed }, id) => [
    { type: "suite", suite: { id, path } },
    { type: "testStart", test: { id, suiteID: id } },
    { type: "testDone", testID: id, result: passed ? "success" : "error" },
  ]);
  const report = [...events, { type: "done", success }].map((event) => JSON.stringify(event)).join("\n");
  if (values["file-reporter"]) writeFileSync(values["file-reporter"].replace(/^json:/, ""), report);
  if (!success) fail("Some tests failed.");
}
