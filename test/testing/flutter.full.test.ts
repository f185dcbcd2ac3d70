import { expect, test } from "vitest";
import { flutterApp } from "../assets/app.ts";
import { writeTree } from "../support/files.ts";
import { tested } from "./project.ts";

const running = (body: string, uri = "dart:core") => `import '${uri}';\nvoid main() { ${body}; }\n`;
const CODE = "String real() => 'real';\nString use() => real();\n";

test("a Flutter app's suites go to flutter test, transformed, and --affected leaves out those that passed", async () => {
  const { root, env, flutter } = flutterApp({
    app: {
      needs: ["flutter"],
      flutter: { assets: ["assets/", "images/logo.png"] },
      files: {
        "dart-build.config.json": JSON.stringify({
          testData: [],
          plugins: [
            ["replace-calls", { from: "package:app/code.dart#real", to: "package:app/fake.dart#fake" }],
          ],
        }),
        "assets/a.txt": "one",
        "images/logo.png": "one",
        "lib/code.dart": CODE,
        "lib/fake.dart": "String fake() => 'fake';",
        "test/code_test.dart": running(
          "assert(use() == const String.fromEnvironment('WANTED'))",
          "package:app/code.dart",
        ),
        "test/deep/other_test.dart": running(""),
      },
    },
  });
  const run = (...args: string[]) => tested(root, ["--offline", "-D", "WANTED=fake", ...args], env);
  const first = await run("--affected");
  expect(first, first.all).toMatchObject({ exitCode: 0, passed: ["code", "other"] });
  flutter.forgetCalls();
  expect((await run("--affected")).all).toContain("Skipped 2 of 2");
  expect(flutter.calls("flutter")).toEqual([]);

  writeTree(root, { "test/deep/flutter_test_config.dart": "" });
  expect((await run("--affected")).passed).toEqual(["other"]);
  for (const asset of ["assets/a.txt", "assets/.env", "images/2.0x/logo.png"]) {
    writeTree(root, { [asset]: "two" });
    expect((await run("--affected", "test/deep")).passed, asset).toEqual(["other"]);
  }

  writeTree(root, { "lib/fake.dart": "String fake() => 'wrong';" });
  expect(await run("--coverage", "test/code_test.dart")).toMatchObject({ exitCode: 1, failed: ["code"] });
  expect(flutter.calls("flutter").at(-1).args).toContain("--coverage");
});
