import { distPath } from "../system/installation.ts";

/** The bundle of each package that dart-build lends. They are apart from its own, so only their users load them. */
const LENT: Record<string, string> = { zod: "lent/zod.cjs", "zod/mini": "lent/zod-mini.cjs" };

/**
 * The file to load for a package that the importer has not installed, if dart-build lends it.
 * A plugin needs a schema for `parseOptions`, and a Dart project has no `node_modules`.
 */
export function lentModule(specifier: string): string | undefined {
  const file = Object.hasOwn(LENT, specifier) ? LENT[specifier] : undefined;
  return file && distPath(file);
}
