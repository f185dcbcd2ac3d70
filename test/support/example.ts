import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { root } from "../../scripts/constants.ts";
import { tempDir } from "./files.ts";

/** A fresh copy of the multi-package example in `dir`. Gives the app's folder. */
export function copyExample(dir = tempDir()) {
  cpSync(join(root, "examples/route-planner"), dir, {
    recursive: true,
    filter: (path) => ![".dart_tool", "pubspec.lock", "build"].includes(basename(path)),
  });
  return join(dir, "app");
}
