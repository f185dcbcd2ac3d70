/**
 * A module for add-to-app is built by a host app that may be anywhere, through folders that Flutter generates anew. So
 * its wiring only guards that build. The guard is a plugin with a constant that compiles only through dart-build.
 */
import { join } from "node:path";
import { readPubspec } from "../../dart/project/pubspec.ts";
import { isModule } from "../../plugins/flutter/defines.ts";
import { type Guard, guardPlatform } from "./guard.ts";

export const flutterModule: Guard = guardPlatform({
  name: "module",
  files: { "pubspec.yaml": "module-guard.yaml", "lib/guard.dart": "module-guard.dart" },
  // Flutter leaves the plugins among the dev dependencies out of a release.
  section: "dependencies",
  appliesTo: (root) => isModule(readPubspec(join(root, "pubspec.yaml"))),
});
