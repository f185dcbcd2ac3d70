import { join } from "node:path";
import { isBuildError } from "../../system/diagnostics/diagnostic.ts";
import { findUp } from "../../system/files/paths.ts";
import { dependsOnFlutter, readPubspec } from "./pubspec.ts";

/** The flavor that Flutter builds if none is named, and the pubspec that says so. Undefined outside a Flutter package. */
export function findDefaultFlavor(dir: string): { file: string; flavor: string | undefined } | undefined {
  const root = findUp("pubspec.yaml", dir);
  if (root === undefined) return undefined;
  const file = join(root, "pubspec.yaml");
  try {
    const pubspec = readPubspec(file);
    if (!dependsOnFlutter(pubspec)) return undefined;
    const flavor: unknown = Object(pubspec.document.flutter)["default-flavor"];
    return { file, flavor: typeof flavor === "string" ? flavor : undefined };
  } catch (error) {
    // A build reports the pubspec's faults. Other commands, such as `cache`, do without it.
    if (isBuildError(error)) return { file, flavor: undefined };
    throw error;
  }
}
