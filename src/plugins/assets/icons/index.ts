import { existsSync, readFileSync } from "node:fs";
import { extname, join } from "node:path";
import { requestRecordedUses } from "../../../core/recorded-uses.ts";
import { BuildError } from "../../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { isFlutterAtLeast } from "../../../targets/flutter.ts";
import type { FontFamily } from "../manifests.ts";
import { type AppBuild, sdkFile } from "../sdk-files.ts";
import { iconsFromConstFinder } from "./const-finder.ts";
import { KEEP_WHOLE } from "./icon.ts";
import { iconsFromRecordedUses } from "./recorded.ts";

/** How this Flutter SDK tells which icons a program uses. */
export type IconFinder = "const_finder" | "recorded uses";

/** Call it in `run`. Undefined if the framework has no `IconData`, so that there is nothing to find. */
export function prepareIconFinder({ build, sdk }: AppBuild): IconFinder | undefined {
  const hasConstFinder = existsSync(sdk.host.constFinder);
  // An upgraded SDK may still have the const_finder of an older Dart.
  if (hasConstFinder && !isFlutterAtLeast(sdk, 50)) return "const_finder";
  const source = join(build.packages.get("flutter")?.root ?? join(sdk.root, "packages/flutter"), ICON_SOURCE);
  build.track(source);
  if (!existsSync(source)) return hasConstFinder ? "const_finder" : undefined;
  // Without the annotation no use is recorded, which must not be taken to mean that no icon is used.
  if (!/^@(\w+\.)?RecordUse\(/m.test(readFileSync(source, "utf8"))) return "const_finder";
  requestRecordedUses(build);
  return "recorded uses";
}

const ICON_SOURCE = "lib/src/widgets/icon_data.dart";

/** These fonts hold only icons. If none is used, Flutter keeps this one, since a font cannot be empty. */
const PLACEHOLDER_ICONS: readonly (readonly [family: string, codePoints: number[]])[] = [
  ["MaterialIcons", [0xe047]],
  ["packages/cupertino_icons/CupertinoIcons", [0xf3d2]],
];

/** The code points to keep, by the key of each font that may be cut down to them. */
export async function findUsedIcons(
  app: AppBuild,
  finder: IconFinder,
  kernel: HashedFile,
  families: readonly FontFamily[],
): Promise<Map<string, number[]>> {
  const { build } = app;
  if (families.length === 0) return new Map();
  const isRecorded = finder === "recorded uses";
  const used = await (isRecorded ? iconsFromRecordedUses(build, kernel) : iconsFromConstFinder(app, kernel));
  const bundled = new Set(families.map(({ family }) => family));
  for (const [family] of used.filter(([name]) => !bundled.has(name))) {
    build.report({
      code: "icon-font-missing",
      // The framework itself names Cupertino's icons, also in apps that never show one.
      severity: family.endsWith("/CupertinoIcons") ? "info" : "warning",
      message: `The code uses icons of the font family "${family}", which is not bundled.`,
      hint: 'Declare it under "fonts", depend on the package that has it, or set "uses-material-design: true".',
    });
  }

  const kept = new Map([...(isRecorded && !build.options.dryRun ? PLACEHOLDER_ICONS : []), ...used]);
  const wanted = new Map<string, number[]>();
  const whole = new Set<string>();
  for (const { family, fonts } of families) {
    const icons = kept.get(family);
    for (const { key } of fonts) {
      // Text may need any glyph; of several faces, none need have every icon; font-subset reads no other format.
      if (!icons || fonts.length > 1 || !/\.[ot]tf$/i.test(key)) whole.add(key);
      else wanted.set(key, ascending([...(wanted.get(key) ?? []), ...icons]));
    }
  }
  return new Map([...wanted].filter(([key]) => !whole.has(key)));
}

export function subsetFont(
  app: AppBuild,
  key: string,
  font: HashedFile,
  icons: readonly number[],
): Promise<HashedFile> {
  const { fontSubset } = app.sdk.host;
  return app.build.step({
    name: `subset ${key}`,
    inputs: { "font-subset": sdkFile(app, fontSubset), "the font": font, "the icons": icons },
    async run(step) {
      const name = `subset${extname(key)}`;
      const { exitCode, stderr } = await step.exec({
        tool: "font-subset",
        command: fontSubset,
        args: [step.path(name), font.path],
        input: `${icons.join(" ")}\n`,
        allowFailure: true,
      });
      if (exitCode === 0) return step.output(name);
      throw new BuildError({
        code: "icon-subset-failed",
        message: `font-subset could not cut "${key}" down to the icons that are used.\n${stderr.trim()}`,
        hint: `Check that the font has the code point of each IconData of its family, or ${KEEP_WHOLE}.`,
        location: { file: font.path },
      });
    },
  });
}

function ascending(numbers: readonly number[]): number[] {
  return [...new Set(numbers)].sort((a, b) => a - b);
}
