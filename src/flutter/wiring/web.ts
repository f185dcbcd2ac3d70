/**
 * Nothing in an app can bring dart-build into Flutter's plain commands for the web, so its wiring only guards them. The
 * guard is the transformer of an asset for the web. It is in a package of its own, because `dart run` would first run
 * all of the app's build hooks for a loose file.
 *
 * To a transformer, `flutter test` looks just like a debug build. But only tests get the assets of dev dependencies,
 * and a package's entry replaces the app's. So the guard's package declares the same asset, without the transformer.
 */
import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { type Guard, guardPlatform, hasPath } from "./guard.ts";
import type { YamlEntry } from "./yaml-entry.ts";

const asset = (path: string, more = ""): YamlEntry => ({
  keys: ["flutter", "assets"],
  in: "list",
  matches: hasPath(path),
  text: `{ path: ${path}, platforms: [web]${more} }`,
});

export const web: Guard = guardPlatform({
  name: "web",
  files: { "pubspec.yaml": "guard.yaml", "bin/guard.dart": "guard.dart", "lib/src/guard.txt": "guard.txt" },
  section: "dev_dependencies",
  otherEntries: (packageName) => [
    asset(`packages/${packageName}/src/guard.txt`, `, transformers: [{ package: "${packageName}:guard" }]`),
    // This folder has no file directly in it. With any folder listed, Flutter bundles the assets in every build.
    asset("tool/web_guard/lib/"),
  ],
  appliesTo: (root) => isFile(join(root, "web/index.html")),
});
