/** The config keys that the core does not know. Each of these files also adds its keys to the types. */
export { aotKeys } from "./aot/config-keys.ts";
export { assetsKeys } from "./assets/config-keys.ts";
export { commandKeys } from "./command-keys.ts";
export { compressKeys } from "./compress/config-keys.ts";
export { flutterKeys } from "./flutter/config-keys.ts";
export { packageKeys } from "./package/config-keys.ts";
