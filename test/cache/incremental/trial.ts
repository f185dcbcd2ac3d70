import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { root } from "../../../scripts/constants.ts";
import type { BuildEvent, Builder, BuildOptions, BuildResult } from "../../../src/index.ts";
import { sdk } from "../../support/sdks.ts";
import { type Edit, EditedProgram } from "./program.ts";

/** One process for each compile, in either view of the files; a running compiler for reloads, and one for releases; and the shim for Flutter's tool. */
export const BACK_ENDS = ["debug", "release", "resident", "kept", "shim"] as const;
export type BackEnd = (typeof BACK_ENDS)[number];

/** How many rounds a running compiler serves, before the next starts from its state. */
const RESIDENT_ROUNDS = 3;

interface Compiled {
  /** Undefined after an error. */
  kernel?: string;
  sources: readonly string[];
}

/** Edits a program in `dir` round by round, and throws if a build ever differs from one without a cache. */
export async function tryEdits(dir: string, backEnd: BackEnd, first: Edit[], rounds: Edit[][]) {
  const { build, createBuilder } = await import(pathToFileURL(join(root, "dist/index.js")).href);
  const app = join(dir, "app");
  const program = new EditedProgram(app, first);
  const env = { PATH: process.env.PATH, DART_SDK: sdk.root, DASH__SUPPRESS_ANALYTICS: "true" };
  const tally = { edits: 0, builds: 0, compiles: 0, fromState: 0, starts: 0 };

  const onEvent = (event: BuildEvent) => {
    if (event.type !== "command" || event.step !== "frontend" || backEnd === "resident") return;
    // A kept compiler announces itself only when it starts.
    if (backEnd === "kept") return void tally.starts++;
    tally.compiles++;
    if (existsSync(event.argv[event.argv.indexOf("--initialize-from-dill") + 1])) tally.fromState++;
  };
  const options = (name: string): BuildOptions => ({
    ...{
      cwd: app,
      env,
      offline: true,
      until: "kernel",
      format: "kernel",
      defines: { FLAG: "on" },
      plugins: [["vm", false]],
    },
    ...{
      mode: backEnd === "release" || backEnd === "kept" ? "release" : "debug",
      out: join(dir, name),
      cacheDir: join(dir, "cache"),
    },
  });
  const resultOf = (building: Promise<BuildResult>): Promise<Compiled> =>
    building.then(
      ({ targets, inputs }) => ({ kernel: targets[0]?.artifact, sources: inputs }),
      (failure) =>
        /^(compile-error|generated-)/.test(failure.code) ? { sources: [] } : Promise.reject(failure),
    );
  const shim = async (name: string): Promise<Compiled> => {
    const [kernel, depfile] = [join(dir, `${name}.dill`), join(dir, `${name}.d`)];
    const args = [
      ...[
        "--sdk-root",
        join(sdk.root, "lib/_internal"),
        "--platform",
        "vm_platform_strong.dill",
        "-DFLAG=on",
      ],
      ...[
        "--incremental",
        "--no-incremental-serialization",
        "--no-link-platform",
        "--no-print-incremental-dependencies",
      ],
      ...[
        "--packages",
        ".dart_tool/package_config.json",
        "--output-dill",
        kernel,
        "--depfile",
        depfile,
        "bin/app.dart",
      ],
    ];
    const [command, ...start] =
      name === "clean"
        ? [
            sdk.runtime,
            join(sdk.root, "bin/snapshots/frontend_server_aot.dart.snapshot"),
            "--initialize-from-dill=none",
          ]
        : [process.execPath, join(root, "dist/cli.js"), "frontend-server"];
    const { failed } = await execa(command, [...start, ...args], {
      cwd: app,
      env: { ...env, DART_BUILD_CACHE_DIR: join(dir, "cache") },
      reject: false,
    });
    const words = failed ? [] : readFileSync(depfile, "utf8").split(/(?<!\\)\s/);
    return { kernel: failed ? undefined : kernel, sources: words.map((word) => word.replaceAll("\\ ", " ")) };
  };

  let builder: Builder | undefined;
  const cached = async (round: number): Promise<Compiled> => {
    if (backEnd === "shim") return shim("cached");
    if (backEnd === "kept") {
      builder ??= createBuilder({ ...options("cached"), onEvent });
      return resultOf((builder as Builder).build());
    }
    if (backEnd !== "resident") return resultOf(build({ ...options("cached"), onEvent }));
    if (round % RESIDENT_ROUNDS === 0) {
      await builder?.close();
      builder = createBuilder({ ...options("cached"), hot: true });
    }
    return resultOf((builder as Builder).build());
  };
  const clean = () =>
    backEnd === "shim" ? shim("clean") : resultOf(build({ ...options("clean"), cache: false }));
  const printed = async (kernel: string) => (await execa(sdk.dart, [kernel], { env })).stdout;

  const difference = async (ours: Compiled, right: Compiled, round: number) => {
    if (!ours.kernel || !right.kernel)
      return ours.kernel !== right.kernel && `only the ${ours.kernel ? "clean" : "cached"} build failed`;
    const missed = right.sources.find((path) => path.endsWith(".dart") && !ours.sources.includes(path));
    if (missed) return `${missed} is not among the inputs`;
    if (readFileSync(ours.kernel).equals(readFileSync(right.kernel))) return false;
    // What a running compiler gives later is never stored, and may order a constant's fields as they were before.
    if (backEnd !== "resident" || round % RESIDENT_ROUNDS === 0) return "the kernels differ";
    return (
      (await printed(ours.kernel)) !== (await printed(right.kernel)) && "the programs behave differently"
    );
  };

  try {
    await execa(sdk.dart, ["pub", "get", "--offline"], { cwd: app, env });
    await cached(-RESIDENT_ROUNDS);
    for (const [round, edits] of rounds.entries()) {
      if (program.apply(edits).length === 0) continue;
      const found = await difference(await cached(round), await clean(), round);
      if (found) throw new Error(`${backEnd}, round ${round}: ${found} after ${JSON.stringify(edits)}`);
      tally.edits += edits.length;
      tally.builds++;
    }
    return tally;
  } finally {
    await builder?.close();
  }
}
