import { existsSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { BundleEntry } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { BundleLayout } from "../../targets/target.ts";
import { debugBinary } from "./debug-binary.ts";

export const FRAMEWORK = "App.framework";
export const DSYM_FILE: string = `${FRAMEWORK}.dSYM/Contents/Resources/DWARF/App`;

/** `App.framework` for one CPU, and its dSYM. macOS keeps a framework's files under a version, with links to them. */
export async function frameworkEntries(layout: BundleLayout, build: Build): Promise<BundleEntry[]> {
  const { library } = build;
  const binary = library?.file ?? (await debugBinary(build));
  const versioned = posix.dirname(layout.library) !== FRAMEWORK;
  return [
    { path: layout.library, file: binary, executable: true },
    { path: posix.join(layout.assets, "../Info.plist"), file: await infoPlist(binary, build) },
    ...(library?.dsym ? [{ path: DSYM_FILE, file: library.dsym }] : []),
    ...(versioned
      ? [
          { path: `${FRAMEWORK}/Versions/Current`, symlink: "A" },
          { path: `${FRAMEWORK}/App`, symlink: "Versions/Current/App" },
          { path: `${FRAMEWORK}/Resources`, symlink: "Versions/Current/Resources" },
        ]
      : []),
  ];
}

/** On iOS it starts from the project's own file, and states the minimum version that the binary does. */
function infoPlist(binary: HashedFile, build: Build): Promise<HashedFile> {
  const ios = build.target.os === "ios";
  // A module keeps its generated host project in `.ios`.
  const places = ["ios", ".ios"].map((folder) =>
    join(build.project.root, folder, "Flutter/AppFrameworkInfo.plist"),
  );
  const candidates = ios ? places : [];
  for (const path of candidates) build.track(path);
  const template = candidates.find(existsSync);
  const { minOS } = build.target.snapshot(build.sdks);
  return build.step({
    name: "Info.plist",
    quiet: true,
    supportsDryRun: true,
    inputs: ios ? { binary, template: template && build.file(template), minOS } : {},
    async run(step) {
      if (step.dryRun) return step.output("Info.plist");
      const { iosInfoPlist, macosInfoPlist } = await import("./info-plist.ts");
      writeFileSync(
        step.path("Info.plist"),
        ios ? iosInfoPlist(binary.path, template, minOS) : macosInfoPlist(),
      );
      return step.output("Info.plist");
    },
  });
}
