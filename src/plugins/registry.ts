import type { BuiltIn, Registry } from "../core/load-plugins.ts";
import { stateFolder } from "../generators/state-folder.ts";
import { status } from "../system/files/status.ts";
import * as keysByOwner from "./config-keys.ts";

const always = (): boolean => true;
const inFlutterApps: BuiltIn["enabled"] = (_, project) => project.flutter;

/** The built-in plugins. Each is loaded only by a build that uses it. */
const plugins: Registry["plugins"] = {
  flutter: { enabled: inFlutterApps, load: async () => (await import("./flutter/index.ts")).flutter },
  generate: { repeatable: true, load: async () => (await import("./generate/index.ts")).generate },
  "build-runner": { repeatable: true, load: async () => (await import("./generate/index.ts")).buildRunner },
  web: { enabled: always, load: async () => (await import("./web/index.ts")).web },
  "stale-outputs": {
    enabled: (_, project) => status(stateFolder(project.workspaceRoot)) !== undefined,
    load: async () => (await import("./generate/stale-outputs.ts")).staleOutputs,
  },
  frontend: { enabled: always, load: async () => (await import("./frontend/index.ts")).frontend },
  transforms: { enabled: always, load: async () => (await import("./transforms/index.ts")).transforms },
  "track-creation": {
    repeatable: true,
    load: async () => (await import("./transforms/track-creation/index.ts")).trackCreation,
  },
  instrument: {
    repeatable: true,
    load: async () => (await import("./transforms/instrument/index.ts")).instrument,
  },
  around: { repeatable: true, load: async () => (await import("./transforms/around/index.ts")).around },
  "hide-strings": {
    repeatable: true,
    load: async () => (await import("./transforms/hide-strings/index.ts")).hideStrings,
  },
  "replace-calls": {
    repeatable: true,
    load: async () => (await import("./transforms/replace-calls/index.ts")).replaceCalls,
  },
  "native-assets": {
    enabled: always,
    load: async () => (await import("./native-assets/index.ts")).nativeAssets,
  },
  tfa: { enabled: always, load: async () => (await import("./tfa/index.ts")).tfa },
  aot: { enabled: always, load: async () => (await import("./aot/index.ts")).aot },
  compress: {
    enabled: ({ compress }) => compress,
    load: async () => (await import("./compress/index.ts")).compress,
  },
  package: { enabled: always, load: async () => (await import("./package/index.ts")).packaging },
  assets: { enabled: inFlutterApps, load: async () => (await import("./assets/index.ts")).assets },
  size: { load: async () => (await import("./size/index.ts")).size },
  bytecode: {
    enabled: ({ format }) => format === "bytecode" || undefined,
    load: async () => (await import("./bytecode/index.ts")).bytecode,
  },
  vm: { enabled: always, load: async () => (await import("./vm/index.ts")).vm },
};

export const registry: Registry = { plugins, configKeys: Object.assign({}, ...Object.values(keysByOwner)) };
