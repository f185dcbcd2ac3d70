import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type BuildOptions, build, type Metafile } from "esbuild";
import { constants, root } from "./constants.ts";

const dist = join(root, "dist");

/** Code for a web page: `src/plugins/<name>/browser/main.ts` becomes `dist/browser/<name>.js`. */
const pages = readdirSync(join(root, "src/plugins"))
  .map((name) => ({ in: join(root, "src/plugins", name, "browser/main.ts"), out: `browser/${name}` }))
  .filter((entry) => existsSync(entry.in));

/** The bundle holds other people's code, so it carries their licences. */
function notices(metafiles: Metafile[]): string {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const texts = [...folders].sort().map((folder) => {
    const dir = resolve(root, folder);
    const { name, version, license } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
    const files = readdirSync(dir).filter((file) => /^licen[cs]e/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(join(dir, file), "utf8")),
    ].join("\n\n");
  });
  return texts.join(`\n${"-".repeat(80)}\n\n`);
}

rmSync(dist, { recursive: true, force: true });
const common = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  metafile: true,
  logLevel: "warning",
} as const;
const forNode: BuildOptions = {
  ...common,
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  external: ["jiti", "typescript"],
  define: constants(),
};

/** One script, whose parts still start only when they are imported. V8 can keep a script's bytecode. */
function script(name: string, define: Record<string, string> = {}) {
  return build({
    ...forNode,
    metafile: true,
    entryPoints: [`src/cli/${name}.ts`],
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    supported: { "dynamic-import": false },
    define: { ...forNode.define, ...define, "import.meta.url": "moduleUrl" },
    banner: { js: '"use strict";const moduleUrl = require("node:url").pathToFileURL(__filename).href;' },
  });
}

const results = await Promise.all([
  script("program"),
  build({ ...forNode, metafile: true, entryPoints: { cli: "src/cli/main.ts" }, format: "esm" }),
  build({
    ...forNode,
    metafile: true,
    entryPoints: { index: "src/index.ts", kernel: "src/kernel/index.ts", snapshot: "src/snapshot/index.ts" },
    chunkNames: "chunks/[name]-[hash]",
    splitting: true,
    format: "esm",
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
  }),
  build({
    ...forNode,
    metafile: true,
    entryPoints: { "lent/zod": "zod", "lent/zod-mini": "zod/mini" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
  }),
  build({ ...common, entryPoints: pages, format: "iife", target: "es2022", minify: true }),
]);
const digest = createHash("sha256")
  .update(readFileSync(join(dist, "program.cjs")))
  .digest("hex");
await script("launcher", { DART_BUILD_BUNDLE_DIGEST: JSON.stringify(digest.slice(0, 16)) });
writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), notices(results.map(({ metafile }) => metafile)));
