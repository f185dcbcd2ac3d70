import { createRequire } from "node:module";
import { distPath } from "../../system/installation.ts";

type Load = () => Promise<object>;

const loadFromDist =
  (name: string): Load =>
  async () =>
    createRequire(import.meta.url)(distPath(name));

/** A Dart project has no `node_modules`, so these names always stand for the running dart-build. */
const OWN = new Map<string, Load>([
  ["dart-build/kernel", () => import("../../kernel/index.ts")],
  ["dart-build/snapshot", () => import("../../snapshot/index.ts")],
]);

/** Lent to an importer that has not installed them, since a plugin needs a schema for `parseOptions`. */
const FALLBACKS = new Map<string, Load>([
  ["zod", loadFromDist("lent/zod.cjs")],
  ["zod/mini", loadFromDist("lent/zod-mini.cjs")],
]);

/** Says how to load the module `dart-build`. It is above this layer, so each entry point of the package calls this. */
export function lendApi(load: Load): void {
  OWN.set("dart-build", load);
}

export const isOwnModule = (specifier: string): boolean => OWN.has(specifier);
export const hasFallback = (specifier: string): boolean => FALLBACKS.has(specifier);

export async function loadLentModule(specifier: string): Promise<object | undefined> {
  return (OWN.get(specifier) ?? FALLBACKS.get(specifier))?.();
}
