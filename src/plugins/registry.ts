import type { Registry } from "../core/config/plugins.ts";

const always = (): boolean => true;

/** The built-in plugins. Each is loaded only by a build that uses it. */
export const registry: Registry = {
  frontend: { enabled: always, load: async () => (await import("./frontend/index.ts")).frontend },
  transforms: { enabled: always, load: async () => (await import("./transforms/index.ts")).transforms },
  "native-assets": {
    enabled: ({ nativeAssets }) => nativeAssets !== undefined || undefined,
    load: async () => (await import("./native-assets/index.ts")).nativeAssets,
  },
  tfa: { enabled: always, load: async () => (await import("./tfa/index.ts")).tfa },
  aot: { enabled: always, load: async () => (await import("./aot/index.ts")).aot },
  compress: {
    enabled: ({ compress }) => compress,
    load: async () => (await import("./compress/index.ts")).compress,
  },
  package: { enabled: always, load: async () => (await import("./package/index.ts")).packaging },
  size: { load: async () => (await import("./size/index.ts")).size },
};
