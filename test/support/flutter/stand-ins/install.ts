import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { buildSync } from "esbuild";

const bundles = new Map<string, string>();

/** Node 20 does not run TypeScript, and one file starts faster than a loader. */
function bundle(name: string) {
  const code =
    bundles.get(name) ??
    buildSync({
      entryPoints: [join(import.meta.dirname, `${name}.ts`)],
      bundle: true,
      platform: "node",
      format: "cjs",
      write: false,
    }).outputFiles[0].text;
  bundles.set(name, code);
  return code;
}

/**
 * Puts the stand-in `name` at `program` inside the SDK `root`. The launcher holds its settings and no path of
 * the SDK, so that its digest differs exactly when the tool that it plays does.
 */
export function installStandIn(root: string, program: string, name: string, settings?: unknown) {
  const module = `bin/internal/${name}.cjs`;
  const path = join(root, program);
  for (const file of [join(root, module), path]) mkdirSync(dirname(file), { recursive: true });
  writeFileSync(join(root, module), bundle(name));
  const launcher = `#!${process.execPath}
const root = require("node:path").join(__dirname, ${JSON.stringify(relative(dirname(path), root))});
require(root + "/${module}").main({ root, args: process.argv.slice(2), ...${JSON.stringify({ program, settings })} });
`;
  writeFileSync(path, launcher, { mode: 0o755 });
  return path;
}
