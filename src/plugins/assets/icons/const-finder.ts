/** Up to Flutter 3.47, the SDK comes with a program that lists the icons in a kernel. */
import * as z from "zod/mini";
import { VirtualRoot } from "../../../dart/compiler/virtual-root.ts";
import type { HashedFile } from "../../../system/digest.ts";
import { type AppBuild, sdkFile } from "../sdk-files.ts";
import { groupByFamily, ICON_LIBRARY, type IconsByFamily, notConstant } from "./icon.ts";

const Findings = z.object({
  constantInstances: z.array(z.record(z.string(), z.unknown())),
  nonConstantLocations: z.array(z.object({ file: z.string(), line: z.number(), column: z.number() })),
});

export function iconsFromConstFinder(app: AppBuild, kernel: HashedFile): Promise<IconsByFamily> {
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
          ...["--annotation-class-name", "_StaticIconProvider"],
          ...["--annotation-class-library-uri", ICON_LIBRARY],
        ],
      });
      if (step.dryRun) return [];
      const { constantInstances, nonConstantLocations } = Findings.parse(JSON.parse(stdout));
      const sources = new VirtualRoot(build.project.root, build.packages);
      for (const { file, line, column } of nonConstantLocations)
        build.report(notConstant({ file: sources.toPath(file, step.dir) ?? file, line, column }));
      return groupByFamily(constantInstances);
    },
  });
}
