/** How each fixture is transformed, on the VM and on the web. */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { pubspec } from "../../support/cli.ts";
import { writeTree } from "../../support/files.ts";
import { flutterPackage } from "../../support/flutter-sdk.ts";
import { fixture } from "./projects.ts";

const library = "package:app/code.dart";
const advice = "package:app/advice.dart#advice";
const asyncAdvice = "package:app/advice.dart#asyncAdvice";

export const AROUND = [
  ["around", { match: { library, member: "!{unawaited,measured,watched}" }, advice, asyncAdvice }],
  ["around", { match: { library, member: "unawaited" }, advice }],
  ["around", { match: { library, member: "doubly" }, advice: "lib/advice.dart#tag" }],
  ["around", { match: { library, member: ["measured", "send"] }, asyncAdvice: "lib/advice.dart#measure" }],
  ["around", { match: { library, member: ["watched", "send"] }, advice: "lib/advice.dart#watch" }],
];

const tracing = { enter: "package:app/trace.dart#enter", exit: "package:app/trace.dart#exit" };

export const INSTRUMENT = [
  ["instrument", { match: { library: ["package:app/**", "!lib/log.dart"] }, ...tracing }],
  ["instrument", { match: { annotation: "package:app/marks.dart#traced" }, enter: "lib/trace.dart#full" }],
];

const code = (name: string) => `${library}#${name}`;
const fake = (name: string) => `package:app/fakes.dart#${name}`;

export const REPLACEMENTS = [
  { from: "dart:core#DateTime.now", to: fake("now") },
  { from: code("Box"), to: fake("box") },
  { from: code("pick"), to: fake("pickLast") },
  { from: code("Logger.info"), to: fake("info") },
  { from: code("Shouting.shout"), to: fake("whisper") },
  { from: code("price"), to: fake("doublePrice"), library: "package:app/**" },
  { from: code("trace"), to: null },
  { from: code("secret"), to: null, dropArguments: true },
  { from: code("Logger.debug"), to: null, dropArguments: true },
  { from: code("Repo.load"), to: fake("load") },
  { from: code("Repo.pair"), to: fake("pair") },
  { from: [code("debugPrint"), code("onLog")], to: null, dropArguments: true },
  { from: code("Button.onTap"), to: fake("tapped") },
  { from: code("Panel"), to: fake("panel") },
  { from: code("indent"), to: fake("indented") },
  { from: code("Dog.speak"), to: fake("bark") },
  ...Object.entries({
    add: ["dart:core#Sink.add", "dart:core#List.add", "dart:core#Set.add"],
    schedule: "dart:async#scheduleMicrotask",
    moveNext: "dart:core#Iterator.moveNext",
    listOf: "dart:core#List.of",
    completer: "dart:async#Completer.new",
    value: "dart:async#Future.value",
    method: "dart:core#Invocation.method",
  }).map(([name, from]) => ({ from, to: fake(name), library: "lib/lowered.dart" })),
];

/** The widgets program as a Dart project, since only the Dart VM can be run here. */
export function widgetsProject() {
  const dir = fixture("widgets", {
    "pubspec.yaml": pubspec("app", "dependencies:\n  flutter:\n    path: flutter\n"),
  });
  cpSync(join(flutterPackage, "lib/src/widgets"), join(dir, "flutter/lib/src/widgets"), { recursive: true });
  return writeTree(dir, {
    "flutter/pubspec.yaml": pubspec("flutter"),
    "flutter/lib/widgets.dart":
      "export 'src/widgets/framework.dart';\nexport 'src/widgets/widget_inspector.dart';\n",
  });
}
