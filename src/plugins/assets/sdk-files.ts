import { existsSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import type { FlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import { MissingToolError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";

/** The build of a Flutter app. */
export interface AppBuild {
  readonly build: Build;
  readonly sdk: FlutterSdk;
}

/** One of the programs or data files that Flutter downloads on first use. */
export function sdkFile({ build, sdk }: AppBuild, path: string): HashedFile {
  if (existsSync(path) || build.options.dryRun) return build.file(path);
  throw new MissingToolError({
    code: "flutter-file-missing",
    message: `The assets need ${path}, which this Flutter SDK has not downloaded.`,
    hint: `Run "${sdk.executable} precache".`,
  });
}
