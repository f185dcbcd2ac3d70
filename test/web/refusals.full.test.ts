import { join } from "node:path";
import { expect, test } from "vitest";
import { built, cliJson, dartProject } from "../support/cli.ts";
import { configure } from "../transforms/support/projects.ts";
import { JS, runInNode, WASM } from "./support.ts";

const dir = dartProject({
  "lib/flags.dart": `import 'dart:js_interop';
bool isOn() => false;
bool get isOff => !isOn();
bool unused() => false;
bool yes() { return true; }
void enter(String member) {}
void log(Object? value) {}
@JS('Date.now') external double now();
double never() => 0;
const secret = 'pä"ss';`,
  "web/main.dart": `import 'package:app/flags.dart';
Future<void> main() async {
  print([isOn(), unused(), now() > 0, secret]);
  final off = isOff;
  print(off ? 'off' : 'on');
  log(await Future(yes));
}`,
});
const flag = (name: string) => `lib/flags.dart#${name}`;
const replacing = (from: string, to: string | null, more = {}) => [
  "replace-calls",
  { from: flag(from), to: to && flag(to), ...more },
];
const instrumenting = (member: string) => [
  "instrument",
  { match: { library: "lib/*", member }, enter: flag("enter") },
];
const untilKernel = (plugin: unknown, flags: string[]) =>
  cliJson(configure(dir, [plugin]), ["debug", "--until", "kernel", ...flags]);

test("in JavaScript, a transform reaches a call that the compiler would have worked out", async () => {
  const { artifact } = await built(configure(dir, [replacing("isOn", "yes")]), ["release", ...JS]);
  expect(await runInNode(artifact)).toBe('[true, false, true, pä"ss]\non');
});

test.each([
  ["replace-calls in Wasm", replacing("isOn", "yes"), WASM],
  ["instrument in Wasm", instrumenting("isOn"), WASM],
  ["JavaScript with a comma in a define", replacing("isOn", "yes"), [...JS, "-Da=b,c"]],
])("a branch that the front end has deleted fails %s", async (_, plugin, flags) => {
  expect((await untilKernel(plugin, flags)).error).toMatchObject({
    code: "transform-branch-deleted",
    location: { file: join(dir, "web/main.dart"), line: 5 },
  });
});

test("a function that is in no condition may be changed in Wasm", async () => {
  expect(await untilKernel(instrumenting("unused"), WASM)).toMatchObject({ ok: true });
});

test.each([
  ["an external function in JavaScript", replacing("now", "never"), JS],
  ["an awaited argument in Wasm", replacing("log", null, { dropArguments: true }), WASM],
])("replace-calls refuses %s", async (_, plugin, flags) => {
  expect((await untilKernel(plugin, flags)).error.code).toBe("transform-unsupported");
});

test("forbid finds a text that JavaScript spells with escapes", async () => {
  const plugin = ["hide-strings", { library: "lib/none.dart", optional: true, forbid: ['pä"ss'] }];
  expect((await cliJson(configure(dir, [plugin]), ["release", ...JS])).error).toMatchObject({
    code: "string-forbidden",
    message: expect.stringContaining("app.js"),
  });
});
