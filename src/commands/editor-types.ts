import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../system/files/atomic.ts";
import { distPath } from "../system/installation.ts";

const GENERATED = ".dart_tool/dart_build/tsconfig.json";

const TYPES = {
  "dart-build": "index.d.ts",
  "dart-build/kernel": "kernel/index.d.ts",
  "dart-build/snapshot": "snapshot/index.d.ts",
  "dart-build/testing": "testing.d.ts",
};

/**
 * Lets an editor find dart-build's types in a project that has no `node_modules`. The project's `tsconfig.json` is the
 * same on every machine, and extends one that holds this installation's path. A `tsconfig.json` that exists is left alone.
 */
export function writeEditorTypes(root: string): void {
  const compilerOptions = {
    ...{ strict: true, noEmit: true, skipLibCheck: true, allowImportingTsExtensions: true },
    ...{ target: "es2023", module: "preserve", moduleResolution: "bundler" },
    paths: Object.fromEntries(
      Object.entries(TYPES).map(([name, file]) => [name, [distPath(`types/${file}`)]]),
    ),
  };
  writeAtomically(join(root, GENERATED), json({ compilerOptions }));
  const own = join(root, "tsconfig.json");
  if (!existsSync(own))
    writeFileSync(own, json({ extends: `./${GENERATED}`, include: ["dart-build.config.ts", "tool"] }), {
      flag: "wx",
    });
}

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
