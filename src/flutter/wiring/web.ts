/**
 * Nothing in an app can bring dart-build into a plain `flutter build web`, so its wiring only guards that build. The
 * guard is the transformer of an asset for the web. The asset is a folder, which makes Flutter run it in every build.
 * It is in a package of its own, because `dart run` would first run all of the app's build hooks for a loose file.
 */
import { join } from "node:path";
import { isFile } from "../../system/files/paths.ts";
import { type Guard, guardPlatform, hasPath } from "./guard.ts";

const ASSET = "tool/web_guard/bin/";

export const web: Guard = guardPlatform({
  name: "web",
  template: "guard",
  folder: "bin",
  section: "dev_dependencies",
  otherEntries: (packageName) => [
    {
      keys: ["flutter", "assets"],
      in: "list",
      matches: hasPath(ASSET),
      text: `{ path: ${ASSET}, platforms: [web], transformers: [{ package: "${packageName}:guard" }] }`,
    },
  ],
  appliesTo: (root) => isFile(join(root, "web/index.html")),
});
