import type { Bundle } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { BundleLayout } from "../../targets/target.ts";
import { FRAMEWORK, frameworkEntries } from "./framework.ts";

/** One target's part of a Flutter app. The `assets` plugin adds `flutter_assets`. */
export async function packageFlutter(layout: BundleLayout, build: Build): Promise<Bundle> {
  const { target, library, kernel } = build;
  const bundle = (artifact: string, entries: Bundle["entries"]): Bundle => ({
    directory: layout.directory,
    artifacts: { [target.name]: artifact },
    entries,
  });
  if (!build.sdks.flutter) reportPlainPackage(build);
  if (target.container === "macho") return bundle(FRAMEWORK, await frameworkEntries(layout, build));
  const path = library ? layout.library : `${layout.assets}/kernel_blob.bin`;
  const file = (library ?? kernel)?.file;
  return bundle(path, file ? [{ path, file }] : []);
}

function reportPlainPackage(build: Build): void {
  const lacks = build.kernel
    ? "no dart:ui and no flutter_assets, so Flutter's engine cannot run it"
    : "no flutter_assets";
  build.report({
    code: "not-a-flutter-app",
    severity: "warning",
    message: `Package ${build.project.name} does not depend on Flutter. The output has ${lacks}.`,
    hint: "For an app that is ready to embed, run this in its Flutter project.",
  });
}
