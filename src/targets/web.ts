import { join } from "node:path";
import type { Mode, Target } from "./target.ts";

/** The two compilers for the web, by the names that their tools and platform files have. */
export type WebCompiler = "dart2js" | "dart2wasm";

/** `-O2` is the highest level at which either compiler keeps every check that the language asks for. */
const FLAGS: Record<WebCompiler, Record<Mode, readonly string[]>> = {
  dart2js: {
    release: ["-O2"],
    profile: ["-O2", "--no-minify"],
    debug: ["-O1", "--enable-asserts"],
  },
  dart2wasm: {
    release: ["-O2"],
    profile: ["-O2", "--no-minify", "--no-strip-wasm"],
    debug: ["-O0", "--enable-asserts", "--no-strip-wasm"],
  },
};

function webTarget(format: "js" | "wasm"): Target {
  const compiler = `dart2${format}` as const;
  return {
    name: `web-${format}`,
    os: "web",
    cpu: format,
    simulator: false,
    embedder: "browser",
    runsHere: false,
    formats: { release: [format], profile: [format], debug: [format] },
    kernel: ({ dart }, mode) => ({
      platform: join(dart.root, "lib", "_internal", `${compiler}_platform.dill`),
      compilerTarget: compiler,
      defaultDefines: {},
      fixedDefines: {},
      frontendArgs: FLAGS[compiler][mode],
      deleteToString: [],
    }),
    // No format of the web is precompiled, so no stage asks for the rest.
    container: "elf",
    genSnapshot: ({ dart }) => dart.genSnapshot,
    snapshot: () => ({ cpuFlags: [], strip: false }),
    loader: () => "dart",
    runtime: () => undefined,
  };
}

export const webTargets: readonly Target[] = [webTarget("js"), webTarget("wasm")];
