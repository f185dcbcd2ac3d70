import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { watch } from "../../src/index.ts";
import { built, dartProject, testEnv } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { configure } from "../transforms/support/projects.ts";
import { BOTH, openPage } from "./support.ts";

const counter = {
  "lib/labels.dart": "String label(int count) => 'plain $count';\nString loud(int count) => 'LOUD $count';",
  "lib/help.dart": "String help() => 'Press the button ' + (DateTime.now().year > 0).toString();",
  "web/main.dart": `import 'dart:js_interop';
import 'package:app/help.dart' deferred as help;
import 'package:app/labels.dart';

@JS('document.getElementById')
external Element byId(String id);

extension type Element(JSObject _) implements JSObject {
  external set textContent(String text);
  external set onclick(JSFunction handler);
}

void main() {
  var count = 0;
  byId('add').onclick = (() { byId('text').textContent = label(++count); }).toJS;
  byId('help').onclick = (() { help.loadLibrary().then((_) => byId('text').textContent = help.help()); }).toJS;
  byId('text').textContent = const String.fromEnvironment('greeting');
}`,
};
const BODY = '<p id="text"></p><button id="add">Add</button><button id="help">Help</button>';

test.runIf(has("chromium"))("a page from each target is clicked through", async () => {
  const dir = configure(dartProject(counter), [
    ["replace-calls", { from: "lib/labels.dart#label", to: "lib/labels.dart#loud" }],
  ]);
  // With a comma in a define, dart2js runs its own front end.
  const { targets } = await built(dir, ["profile", ...BOTH, "-Dgreeting=Hello, web"]);
  const requested: string[][] = [];
  for (const { artifact } of targets) {
    const { page, errors, requests } = await openPage(artifact, BODY);
    await page.getByText("Hello, web").waitFor();
    await page.getByRole("button", { name: "Add" }).dblclick();
    await page.getByText("LOUD 2").waitFor();
    requests.push("(help)");
    await page.getByRole("button", { name: "Help" }).click();
    await page.getByText("Press the button true").waitFor();
    expect(errors).toEqual([]);
    requested.push(requests);

    const { sources, sourcesContent } = JSON.parse(readFileSync(`${artifact}.map`, "utf8"));
    expect(sourcesContent[sources.indexOf("web/main.dart")]).toBe(counter["web/main.dart"]);
  }
  expect(requested).toEqual([
    ["app.js", "(help)", "app.js_1.part.js"],
    ["app.mjs", "app.wasm", "(help)"],
  ]);
});

test("a watch whose first build fails goes on when another file or package mends it, and reaches above the project", async () => {
  const top = dartProject({
    "app/pubspec.yaml": "name: app\nenvironment:\n  sdk: ^3.6.0\ndependencies: {dep: {path: ../dep}}\n",
    "dep/pubspec.yaml": "name: dep\nenvironment:\n  sdk: ^3.6.0\n",
    "dep/lib/dep.dart": "",
    "app/web/main.dart": "import 'package:dep/new.dart';\nimport 'a.dart';\nvoid main() => [a, b];",
    "app/web/a.dart": "",
    "shared.dart": "void a() {}",
  });
  const results: boolean[] = [];
  const watcher = watch({
    cwd: join(top, "app"),
    env: { ...process.env, ...testEnv },
    targets: ["web-js"],
    until: "kernel",
    onResult: ({ ok }, superseded) => void (superseded || results.push(ok)),
  });
  try {
    await vi.waitUntil(() => results.length > 0, 120_000);
    writeTree(top, { "app/web/a.dart": "export '../../shared.dart';" });
    await vi.waitUntil(() => results.length > 1, 120_000);
    writeTree(top, { "dep/lib/new.dart": "void b() {}" });
    await vi.waitUntil(() => results.includes(true), 120_000);
    expect(results[0]).toBe(false);
  } finally {
    await watcher.close();
  }
});
