import { join } from "node:path";
import type { ResolvedOptions } from "../config/options.ts";
import type { Project } from "../dart/project/project.ts";
import { dartSdkAt, findDartSdk, parseDartVersion } from "../dart/sdk/dart-sdk.ts";
import { findFlutterSdk } from "../dart/sdk/flutter-sdk.ts";
import { isFile } from "../system/files/paths.ts";
import { readText } from "../system/files/text.ts";
import type { Sdks } from "../targets/target.ts";
import type { Build } from "./build.ts";

/** A Flutter project always uses Flutter's own Dart SDK: the engine loads no other's output. */
export function findSdks({ dartSdk, flutterSdk, env }: ResolvedOptions, project: Project): Sdks {
  if (!project.flutter) return { dart: findDartSdk(dartSdk, env).sdk };
  const flutter = findFlutterSdk({ explicit: flutterSdk, projectRoot: project.root, env });
  return { dart: dartSdkAt(flutter.dartSdkRoot), flutter };
}

/** The Dart SDK's version. Not every SDK has a `version` file; such a one is asked, once. */
export async function dartVersion(build: Build): Promise<string> {
  const { root, dart } = build.sdks.dart;
  if (isFile(join(root, "version"))) return parseDartVersion(readText(join(root, "version")));
  return build.step({
    name: "dart --version",
    quiet: true,
    inputs: { dart: build.file(dart.command) },
    async run(step) {
      const { stdout, stderr } = await step.exec({ ...dart, launchArgs: [], args: ["--version"] });
      return parseDartVersion(stdout + stderr);
    },
  });
}
