import envPaths from "env-paths";

/** The folder that holds dart-build's installed SDKs and its default cache. */
export function userCacheDir(): string {
  return envPaths("dart-build", { suffix: "" }).cache;
}
