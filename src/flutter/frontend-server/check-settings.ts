import type { BuildOptions } from "../../builds.ts";
import { findConfigFile } from "../../config/load.ts";
import { isInFlutterProject } from "../../dart/project/project.ts";
import type { FrontendArguments } from "../../plugins/frontend/index.ts";
import { loadAppConfig } from "../app-config.ts";
import { isChecked } from "../checked-step.ts";
import { notCompressed, notPassed, refuseIgnored } from "../ignored-settings.ts";
import { requireSameOnAllPlatforms } from "../platforms.ts";
import { readStamp, STAMP } from "../starter.ts";
import { keepSymbols } from "../symbols.ts";
import { isTestSuite, platformIn } from "./options.ts";

/**
 * Fails a build of Flutter's that would ignore a setting of the config, and keeps the last symbols, unless whatever
 * started the build has seen to that. Under CMake, for one, the compiler is the only part of dart-build that runs.
 */
export async function checkSettings(args: FrontendArguments, options: BuildOptions): Promise<void> {
  const { project, mode = "release", config, entry, flavor, targets } = options;
  if (args.value("target") !== "flutter" || isChecked(args.defines)) return;
  if (!project || !isInFlutterProject(project) || !(config || findConfigFile(project))) return;
  const app = await loadAppConfig(project, mode, { config, entry, flavor, targets });
  const role = app.compress ? (await import("../wiring/index.ts")).roleIn(project, app.platform) : undefined;
  refuseIgnored(app, [
    ...app.ignored,
    // Xcode and CMake pass Flutter's build settings in the environment.
    ...notPassed(app, process.env),
    ...((role?.compresses ?? "never") === "never" ? notCompressed(app) : []),
  ]);
  await keepSymbols(app, project, process.env.SPLIT_DEBUG_INFO);
}

/** Where nothing names the platform, the config gets this machine's target. Fails if that may give an app the wrong values. */
export async function checkPlatform(args: FrontendArguments, options: BuildOptions): Promise<void> {
  // Whatever made the stamp has checked this.
  if (args.value("target") !== "flutter" || platformIn(args) || readStamp(args.defines[STAMP])) return;
  // Outside macOS only CMake passes the starter in this variable, and it builds for this machine's system.
  const isCMake = process.platform !== "darwin" && process.env.FRONTEND_SERVER_STARTER_PATH;
  const { project, config, mode, entry, flavor } = options;
  if (isCMake || isTestSuite(entry) || !project || !isInFlutterProject(project)) return;
  await requireSameOnAllPlatforms({ project, config, mode, entry, flavor });
}
