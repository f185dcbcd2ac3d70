import { basename } from "node:path";
import { UsageError } from "../system/diagnostics/diagnostic.ts";
import { resourcePath } from "../system/installation.ts";
import { CHECKED_DEFINE } from "./checked-step.ts";

const STARTER = "frontend_server_starter.dart";

/** The Dart program that Flutter runs in place of its compiler, and that starts `dart-build frontend-server`. */
export const starterPath: string = resourcePath(STARTER);

/** By name, since the path may be relative, or that of another copy of dart-build. */
export function isOwnStarter(path: string | undefined): boolean {
  return path !== undefined && basename(path) === STARTER;
}

/** Flutter takes one starter, so either the user's compiler or the transforms would be lost. */
export function refuseOtherStarter(path: string | undefined): void {
  if (!path || isOwnStarter(path)) return;
  throw new UsageError({
    code: "build-setting-unsupported",
    message: `dart-build cannot honour another compiler's starter, ${path}.`,
    hint: "Take it out of Flutter's arguments, and FRONTEND_SERVER_STARTER_PATH out of the build settings.",
  });
}

/**
 * The define that holds a digest of the config, its plugins and dart-build. Flutter keys its caches by the defines
 * but not by the starter, so this keeps transformed and plain kernels apart.
 */
export const STAMP = "dart-build.stamp";

/** The define by which a user names the app's platform where Flutter does not. */
export const PLATFORM_DEFINE = "dart-build.platform";

/** A stamp that dart-build made: the digest, whether Flutter must compile every time, and the platform if that may matter. */
const OWN_STAMP = /^[\da-f]{32}(?<always>-always)?(?:-for-(?<platform>[a-z]+))?$/;

export function makeStamp(digest: string, isRepeatable: boolean, platform?: string): string {
  return `${digest.slice(0, 32)}${isRepeatable ? "" : "-always"}${platform ? `-for-${platform}` : ""}`;
}

/** Undefined for a stamp that was typed into an IDE's settings. */
export function readStamp(stamp: string | undefined): { always?: string; platform?: string } | undefined {
  return OWN_STAMP.exec(stamp ?? "")?.groups;
}

/** Starts the name of a define that gives the web engine's define of the rest of that name a default. */
export const ENGINE_DEFAULT = "dart-build.default.";

/** Defines that are meant for Flutter's caches or the starter. The program never sees them. */
export function isOwnDefine(key: string): boolean {
  return (
    [STAMP, PLATFORM_DEFINE, CHECKED_DEFINE, "dart-build.node"].includes(key) ||
    key.startsWith(ENGINE_DEFAULT)
  );
}

/**
 * Whether the stamp changes whenever the plugins' work would. It does not if it was typed into an IDE's settings,
 * or if a plugin must run every time.
 */
export function isDigest(stamp: string | undefined): boolean {
  const parts = readStamp(stamp);
  return parts !== undefined && !parts.always;
}

/** A value of `DART_DEFINES`, with this stamp in place of any other. */
export function withStamp(defines: string | undefined, stamp: string): string {
  const others = (defines ?? "")
    .split(",")
    .filter((item) => item && !Buffer.from(item, "base64").toString().startsWith(`${STAMP}=`));
  return [...others, Buffer.from(`${STAMP}=${stamp}`).toString("base64")].join(",");
}
