import { join } from "node:path";
import { writeAtomically } from "../../system/files/atomic.ts";
import { isFile } from "../../system/files/paths.ts";
import { readText } from "../../system/files/text.ts";
import { type AppConfig, refuseUntransformed } from "../app-config.ts";
import { notCompressed, notPassed, refuseIgnored } from "../ignored-settings.ts";
import { platformsOf, roleIn } from "../wiring/index.ts";
import type { FlutterCommandLine } from "./command-line.ts";
import { precompiles } from "./config-flags.ts";

/** Whether dart-build has taken the place of Flutter's step. For `run`, whose device is not known, any platform counts. */
export function isStepReplaced(line: FlutterCommandLine, root: string, app: AppConfig): boolean {
  // Reading every native project is worth it only if the answer matters.
  if (line.isFramework || (!line.platform && app.ignored.length === 0)) return false;
  const platforms = line.platform ? [line.platform] : platformsOf(root);
  return platforms.some((platform) => roleIn(root, platform)?.replacesStep);
}

/** Throws if this command would lose a setting that no argument of Flutter's can carry. */
export function checkNativeBuild(line: FlutterCommandLine, root: string, app: AppConfig): void {
  const { platform } = line;
  const role = platform && !line.isFramework ? roleIn(root, platform) : undefined;
  if (platform && !role?.compiles && line.has("--config-only")) {
    refuseUntransformed(app, {
      name: platform,
      reason: "The native build that follows --config-only compiles without dart-build",
      remedy: 'Run "dart-build init --wire".',
    });
  }
  const uncompressed =
    precompiles(line) && (role?.compresses ?? "never") === "never" ? notCompressed(app) : [];
  const isEntryNamed = line.entry !== undefined || line.command === "test";
  refuseIgnored(app, [
    ...app.ignored.filter(({ name }) => name !== "entry" || !isEntryNamed),
    ...uncompressed,
  ]);
}

/** `flutter assemble` is Flutter's step itself. It gets only the build settings that were typed. */
export function checkAssemble(line: FlutterCommandLine, app: AppConfig): void {
  const typed = {
    DART_OBFUSCATION: line.setting("DartObfuscation"),
    SPLIT_DEBUG_INFO: line.setting("SplitDebugInfo"),
    TREE_SHAKE_ICONS: line.setting("TreeShakeIcons") ?? "false",
    EXTRA_GEN_SNAPSHOT_OPTIONS: line.setting("ExtraGenSnapshotOptions"),
  };
  const defines = { name: "defines", remedy: 'Build with "dart-build flutter build".' };
  refuseIgnored(app, [
    ...app.ignored,
    ...(Object.keys(app.options.defines).length > 0 ? [defines] : []),
    ...notPassed(app, typed),
    ...notCompressed(app),
  ]);
}

const GENERATED_SETTINGS: Readonly<Record<string, string>> = {
  "build ios": "ios/Flutter/Generated.xcconfig",
  "build macos": "macos/Flutter/ephemeral/Flutter-Generated.xcconfig",
};

/**
 * An archive in Xcode compiles again, with the settings that the last `flutter build` left in a generated file.
 * Flutter writes its flags there but not the starter, so this adds it.
 */
export function keepForArchive(
  { command }: FlutterCommandLine,
  root: string,
  settings: Readonly<Record<string, string>>,
): void {
  const file = join(root, GENERATED_SETTINGS[command] ?? "");
  if (!isFile(file)) return;
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  const others = readText(file).replace(/.+\n?/g, (line) =>
    (line.split("=")[0] as string) in settings ? "" : line,
  );
  writeAtomically(file, `${others.trimEnd()}\n${lines.join("")}`);
}
