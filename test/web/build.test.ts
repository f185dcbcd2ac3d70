import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { built, dartProject } from "../support/cli.ts";
import { runInNode } from "./support.ts";

test("a program is compiled to JavaScript, with a transform and a library that only it needs", async () => {
  const dir = dartProject({
    "web/main.dart": "import 'package:app/a.dart';\nvoid main() => print(isOn() ? 'on' : 'off');",
    "lib/a.dart": "bool isOn() => false;",
    "lib/b.dart": "bool isOn() => const bool.fromEnvironment('on');",
    "dart-build.config.json": JSON.stringify({
      plugins: [["replace-calls", { from: "package:app/a.dart#isOn", to: "package:app/b.dart#isOn" }]],
    }),
  });
  const args = ["release", "web/main.dart", "--target", "web-js", "-Don=true"];
  const { artifact } = await built(dir, args);
  expect(artifact).toBe(join(dir, "build/release/web-js/app.js"));
  expect(await runInNode(artifact)).toBe("on");
  expect(existsSync(`${artifact}.map`)).toBe(false);
  const map = JSON.parse(readFileSync(join(dir, "build/symbols/web-js/app.js.map"), "utf8"));
  expect(map.sources).toContain("web/main.dart");
  expect((await built(dir, args)).ran).toEqual([]);
});
