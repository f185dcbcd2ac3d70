import { existsSync } from "node:fs";
import { extname } from "node:path";
import * as z from "zod/mini";
import { VirtualRoot } from "../../dart/compiler/virtual-root.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import type { FontFamily } from "./manifests.ts";
import { type AppBuild, sdkFile } from "./sdk-files.ts";

const ICON_LIBRARY = "package:flutter/src/widgets/icon_data.dart";
const OFF = "keep the fonts whole with --no-tree-shake-icons";

const Findings = z.object({
  constantInstances: z.array(
    z.object({
      // Tree shaking takes a field that no code reads out of the constants.
      codePoint: z.optional(z.number()),
      fontFamily: z.nullish(z.string()),
      fontPackage: z.nullish(z.string()),
    }),
  ),
  nonConstantLocations: z.array(z.object({ file: z.string(), line: z.number(), column: z.number() })),
});

/** The code points to keep, by the key of each font that may be cut down to them. */
export async function findUsedIcons(
  app: AppBuild,
  kernel: HashedFile,
  families: readonly FontFamily[],
): Promise<Map<string, number[]>> {
  const { build, sdk } = app;
  if (families.length === 0) return new Map();
  if (!existsSync(sdk.host.constFinder) && !build.options.dryRun) {
    build.report({
      code: "icons-not-shaken",
      severity: "warning",
      message:
        "Icon fonts are bundled whole, since this Flutter SDK has no const_finder to say which icons are used.",
      hint: `Run "${sdk.executable} precache" or, to silence this, ${OFF}.`,
    });
    return new Map();
  }

  const used = new Map(await iconsByFamily(app, kernel));
  const bundled = new Set(families.map(({ family }) => family));
  for (const family of [...used.keys()].filter((name) => !bundled.has(name))) {
    build.report({
      code: "icon-font-missing",
      // The framework itself names Cupertino's icons, also in apps that never show one.
      severity: family.endsWith("/CupertinoIcons") ? "info" : "warning",
      message: `The code uses icons of the font family "${family}", which is not bundled.`,
      hint: 'Declare it under "fonts", depend on the package that has it, or set "uses-material-design: true".',
    });
  }

  const wanted = new Map<string, number[]>();
  const whole = new Set<string>();
  for (const { family, fonts } of families) {
    const icons = used.get(family);
    for (const { key } of fonts) {
      // Text may need any glyph; of several faces, none need have every icon; font-subset reads no other format.
      if (!icons || fonts.length > 1 || !/\.[ot]tf$/i.test(key)) whole.add(key);
      else wanted.set(key, ascending([...(wanted.get(key) ?? []), ...icons]));
    }
  }
  return new Map([...wanted].filter(([key]) => !whole.has(key)));
}

function iconsByFamily(app: AppBuild, kernel: HashedFile): Promise<[string, number[]][]> {
  const { build, sdk } = app;
  const { dart } = build.sdks.dart;
  return build.step({
    name: "find icons",
    supportsDryRun: true,
    inputs: { const_finder: sdkFile(app, sdk.host.constFinder), "the kernel": kernel },
    async run(step) {
      const { stdout } = await step.exec({
        ...dart,
        tool: "const_finder",
        launchArgs: [],
        script: sdk.host.constFinder,
        args: [
          ...["--kernel-file", kernel.path],
          ...["--class-library-uri", ICON_LIBRARY, "--class-name", "IconData"],
          ...[
            "--annotation-class-name",
            "_StaticIconProvider",
            "--annotation-class-library-uri",
            ICON_LIBRARY,
          ],
        ],
      });
      if (step.dryRun) return [];
      const { constantInstances, nonConstantLocations } = Findings.parse(JSON.parse(stdout));

      const sources = new VirtualRoot(build.project.root, build.packages);
      for (const { file, line, column } of nonConstantLocations) {
        build.report({
          code: "icon-not-constant",
          severity: "error",
          message: "This IconData is not a constant, so there is no telling which icons the app needs.",
          hint: `Make it const, or ${OFF}.`,
          location: { file: sources.toPath(file, step.dir) ?? file, line, column },
        });
      }
      const families = new Map<string, number[]>();
      for (const { codePoint, fontFamily, fontPackage } of constantInstances) {
        if (!fontFamily || codePoint === undefined) continue;
        const family = fontPackage ? `packages/${fontPackage}/${fontFamily}` : fontFamily;
        families
          .set(family, families.get(family) ?? [])
          .get(family)
          ?.push(codePoint);
      }
      return [...families];
    },
  });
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
        hint: `Check that the font has the code point of each IconData of its family, or ${OFF}.`,
        location: { file: font.path },
      });
    },
  });
}

function ascending(numbers: readonly number[]): number[] {
  return [...new Set(numbers)].sort((a, b) => a - b);
}
