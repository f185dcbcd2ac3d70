import { cpSync } from "node:fs";
import { join } from "node:path";
import { hookWith } from "../../hooks/support.ts";
import { tempDir, writeTree } from "../../support/files.ts";

const MAIN = `import 'dart:convert';
import 'dart:ffi';
import 'dart:io';
import 'dart:isolate';
import 'dart:ui' show loadAsset;

import 'package:flutter/widgets.dart';
import 'package:gauge/gauge.dart';

import 'advice.dart';
import 'shop.dart';

/// Ends at once. The engine's threads are still running, so its exit handlers must not.
final quit = DynamicLibrary.process().lookupFunction<Void Function(Int), void Function(int)>('_exit');

void say(String name, Object? value) => print('said \${jsonEncode({name: value})}');

Future<String?> asset(String key) async => switch (await loadAsset(key)) {
  final bytes? => utf8.decode(bytes),
  null => null,
};

Future<void> main() async {
  if (Platform.environment.containsKey('CRASH')) {
    Future(() => quit(1));
    Basket().checkOut();
  }
  say('assets', [
    for (final key in ['assets/note.txt', 'assets/odd name #é.txt', 'packages/gauge/scale.txt', 'assets/absent.txt'])
      await asset(key),
  ]);
  say('registered', Gauge.isRegistered);
  say('native', reading());
  say('isolate', await Isolate.run(() {
    final before = Gauge.isRegistered;
    DartPluginRegistrant.ensureInitialized();
    return [before, Gauge.isRegistered, reading(), motto()];
  }));
  say('price', Basket().price(2));
  say('currency', currency());
  say('motto', motto());
  say('made at', creationLocationOf(banner())?.split('/').last);
  say('entered', entered);
  say('class', '\${Basket().runtimeType}');
  quit(0);
}
`;

const SHOP = `import 'package:flutter/widgets.dart';

class OutOfStock {}

class Basket {
  int price(int count) => 10 * count;

  @pragma('vm:never-inline')
  void checkOut() => throw OutOfStock();
}

String currency() => 'EUR';
String motto() => 'a motto worth hiding';
Widget banner() => Text('sale');
`;

const ADVICE = `final entered = <String>[];
void enter(String member) => entered.add(member);
R doubled<R>(String member, Object? self, List<Object?> args, R Function(List<Object?>) proceed) =>
    proceed([(args.single as int) * 2]);
String crowns() => 'SEK';
`;

/** One use of each bundled transform. */
export const TRANSFORMS = [
  ["instrument", { match: { library: "lib/shop.dart", member: "banner" }, enter: "lib/advice.dart#enter" }],
  ["around", { match: { library: "lib/shop.dart", member: "price" }, advice: "lib/advice.dart#doubled" }],
  ["replace-calls", { from: "lib/shop.dart#currency", to: "lib/advice.dart#crowns" }],
  "track-creation",
  "hide-strings",
];

/** An app with assets and a plugin that has a Dart class and a build hook. Returns its folder. */
export function probeApp() {
  const header = (name: string) => `name: ${name}\nenvironment: { sdk: ^3.10.0, flutter: ">=3.0.0" }\n`;
  const root = tempDir({
    "app/pubspec.yaml": `${header("app")}dependencies: { flutter: { sdk: flutter }, gauge: { path: ../gauge } }
flutter: { assets: [assets/] }\n`,
    "app/assets/note.txt": "a note",
    "app/assets/odd name #é.txt": "odd",
    "app/lib/main.dart": MAIN,
    "app/lib/shop.dart": SHOP,
    "app/lib/advice.dart": ADVICE,
  });
  cpSync(join(import.meta.dirname, "../../hooks/fixtures/kit"), join(root, "kit"), { recursive: true });
  writeTree(join(root, "gauge"), {
    "pubspec.yaml": `${header("gauge")}dependencies: { flutter: { sdk: flutter }, kit: { path: ../kit } }
flutter:
  assets: [scale.txt]
  plugin: { platforms: { linux: { dartPluginClass: Gauge } } }\n`,
    "scale.txt": "grams",
    "gauge.c": "int reading(void) { return 42; }",
    "hook/build.dart": hookWith(`final library = hook.link('gauge', [hook.compile('gauge.c')]);
      hook.finish({'assets': [bundled('package:gauge/gauge.dart', library)]});`),
    "lib/gauge.dart": `import 'dart:ffi';
@Native<Int32 Function()>()
external int reading();
class Gauge {
  static bool isRegistered = false;
  static void registerWith() => isRegistered = true;
}`,
  });
  return join(root, "app");
}

/** What the app reported, by name. */
export function reportOf(output: string) {
  return Object.assign({}, ...[...output.matchAll(/said (\{.*\})$/gm)].map(([, json]) => JSON.parse(json)));
}
