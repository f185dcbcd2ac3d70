import { findConfigFile } from "../../config/load.ts";
import type { Mode } from "../../targets/target.ts";
import { loadPlatformConfig, PLAIN_WEB, refuseUntransformed } from "../app-config.ts";
import { notInPlainWebBuild, refuseIgnored } from "../ignored-settings.ts";

/** Fails a plain `flutter build web` of a wired app, unless it loses nothing of the config or the config accepts the loss. */
export async function guardWebBuild(root: string, mode: Mode): Promise<void> {
  if (!process.env.DART_BUILD_CONFIG && !findConfigFile(root)) return;
  const app = await loadPlatformConfig(root, mode, "web");
  refuseUntransformed(app, PLAIN_WEB);
  refuseIgnored(app, notInPlainWebBuild(app));
}
