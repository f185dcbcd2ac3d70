import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { type Build, type BundleEntry, type BundleLayout, findLinker, type HashedFile } from "../../api.ts";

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

/** A debug engine runs the kernel in `flutter_assets`. The framework still needs a binary, which is never run. */
async function debugBinary(build: Build): Promise<HashedFile> {
  const { os, cpu, simulator } = build.target;
  const { minOS, libraryName: name, rpaths } = build.target.snapshot(build.sdks);
  // One build for the simulator serves both kinds of Mac.
  const targets = (simulator ? (["x64", "arm64"] as const) : [cpu]).map((cpu) => ({
    os,
    cpu,
    simulator,
    minOS,
  }));
  const linkers = await build.step({
    name: "find a linker",
    cache: false,
    quiet: true,
    supportsDryRun: true,
    run: (step) => Promise.all(targets.map((target) => findLinker(target, step.exec, build.options.env))),
  });
  return build.step({
    name: "debug framework",
    supportsDryRun: true,
    inputs: { "the linker": linkers[0]?.programs.map((path) => build.file(path)), targets },
    async run(step) {
      writeFileSync(step.path("debug_app.c"), "static const int placeholder = 0;\n");
      const slices: HashedFile[] = [];
      for (const [index, linker] of linkers.entries()) {
        const output = step.path(`${index}/App`);
        await linker.link({ sources: ["debug_app.c"], output, workDir: step.dir, name, rpaths }, step.exec);
        slices.push(step.output(output));
      }
      if (slices.length === 1 || step.dryRun) return slices[0] as HashedFile;
      const { joinUniversal } = await import("../../snapshot/index.ts");
      writeFileSync(step.path("App"), joinUniversal(slices.map(({ path }) => readFileSync(path))));
      return step.output("App");
    },
  });
}
