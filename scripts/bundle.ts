import { createHash } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { constants, root } from "./constants.ts";
import { notices } from "./notices.ts";

const dist = join(root, "dist");

/** `src/plugins/<name>/<folder>/main.ts` becomes `dist/<folder>/<name>.js`: code for a web page, or for a thread. */
function pluginEntries(folder: "browser" | "worker"): { in: string; out: string }[] {
  return readdirSync(join(root, "src/plugins"))
    .map((name) => ({ in: join(root, "src/plugins", name, folder, "main.ts"), out: `${folder}/${name}` }))
    .filter((entry) => existsSync(entry.in));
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
  // undici is large and only a proxy needs it, while every start reads the whole bundle.
  // esbuild must find its own binary.
  external: ["esbuild", "typescript", "undici"],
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
    entryPoints: {
      index: "src/index.ts",
      kernel: "src/kernel/index.ts",
      snapshot: "src/snapshot/index.ts",
      testing: "src/testing.ts",
    },
    chunkNames: "chunks/[name]-[hash]",
    splitting: true,
    format: "esm",
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
  }),
  // See src/config/user-code/lent-modules.ts.
  build({
    ...forNode,
    metafile: true,
    entryPoints: { "lent/zod": "zod", "lent/zod-mini": "zod/mini" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
  }),
  // See src/remote/connection.ts. gRPC loads the other package only for its debugging services.
  build({
    ...forNode,
    metafile: true,
    entryPoints: { grpc: "@grpc/grpc-js" },
    external: ["@grpc/proto-loader"],
    format: "cjs",
    outExtension: { ".js": ".cjs" },
  }),
  build({
    ...forNode,
    metafile: true,
    entryPoints: [
      ...pluginEntries("worker"),
      { in: "src/cli/render/heartbeat-thread.ts", out: "worker/heartbeat" },
    ],
    format: "esm",
  }),
  build({ ...common, entryPoints: pluginEntries("browser"), format: "iife", target: "es2022", minify: true }),
]);
// See src/system/processes/windows-job.ts.
for (const cpu of ["x64", "arm64"])
  cpSync(
    join(root, `node_modules/koffi/build/koffi/win32_${cpu}/koffi.node`),
    join(dist, `koffi/${cpu}.node`),
  );
const digest = createHash("sha256")
  .update(readFileSync(join(dist, "program.cjs")))
  .digest("hex");
await script("launcher", { DART_BUILD_BUNDLE_DIGEST: JSON.stringify(digest.slice(0, 16)) });
writeFileSync(
  join(dist, "THIRD-PARTY-NOTICES.txt"),
  notices(
    results.map(({ metafile }) => metafile),
    ["node_modules/koffi"],
  ),
);
