import { findConfigFile } from "../../config/load.ts";
import { findFlutterSdk } from "../../dart/sdk/flutter-sdk.ts";
import type { Mode } from "../../targets/target.ts";
import { loadPlatformConfig, PLAIN_DEBUG_WEB, PLAIN_WEB, refuseUntransformed } from "../app-config.ts";
import { notInPlainWebBuild, refuseIgnored } from "../ignored-settings.ts";
import { isTooOld } from "./local-sdk.ts";

/** Fails a plain build or run for the web of a wired app, unless it loses nothing of the config or the config accepts the loss. */
export async function guardWebBuild(root: string, mode: Mode): Promise<void> {
  if (!process.env.DART_BUILD_CONFIG && !findConfigFile(root)) return;
  const app = await loadPlatformConfig(root, mode, "web");
  const { flutterSdk, env } = app.options;
  // Such a Flutter runs the guard for every platform.
  if (isTooOld(findFlutterSdk({ explicit: flutterSdk, projectRoot: root, env }))) return;
  refuseUntransformed(app, mode === "debug" ? PLAIN_DEBUG_WEB : PLAIN_WEB);
  refuseIgnored(app, notInPlainWebBuild(app));
}
