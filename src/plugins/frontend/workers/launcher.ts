import { join } from "node:path";
import type { Build } from "../../../core/build.ts";
import type { Program, Reference } from "../../../kernel/index.ts";
import { digestOf } from "../../../system/digest.ts";
import { updateFiles } from "../../../system/files/generated-files.ts";
import { posixRelative } from "../../../system/files/paths.ts";
import { type Launcher, launcherSource } from "./launcher-source.ts";
import { LAUNCHER_FILE } from "./spawners.ts";

/** Workers share one heap here, and the VM lets one isolate compute for each 2 MB of that heap's young generation. */
const ROOM_FOR_WORKERS = "--new_gen_semi_max_size=512";

/**
 * Adds a library that imports the workers, and a transform that sends each `Isolate.spawnUri` there. `resolves` are the
 * file offsets of the uses of `Isolate.resolvePackageUri` that lead to a worker.
 */
export async function addLauncher(
  build: Build,
  launcher: Launcher,
  resolves: readonly number[] = [],
): Promise<void> {
  build.lateSource = undefined;
  const folder = join(build.project.root, ".dart_tool", "dart_build");
  const source = launcherSource(launcher, folder, build);
  const name = `workers_${digestOf(source).slice(0, 12)}.dart`;
  const path = join(folder, name);
  if (!build.options.dryRun) await updateFiles([[path, Buffer.from(source)]]);
  build.wrote(path);
  build.lateSource = {
    path,
    vmFlags: launcher.workers.length > 0 ? [ROOM_FOR_WORKERS] : [],
    transform: {
      plugin: "frontend",
      rule: `Isolate.spawnUri starts ${launcher.workers.map((each) => posixRelative(build.project.root, each)).join(", ") || "no worker"} from this program, in which over 15 busy workers need ${build.format === "exe" ? "DART_VM_OPTIONS=" : "the VM flag "}${ROOM_FOR_WORKERS}`,
      cacheKey: [name, ...resolves].join(),
      perLibrary: true,
      run: async (program) => redirectCalls(program, `.dart_tool/dart_build/${name}`, resolves),
    },
  };
}

/** The launcher has a member of the same name for each. `spawn` and `run` hand on a worker's `script`. */
const REDIRECTED = {
  spawnUri: "dart:isolate#Isolate",
  spawn: "dart:isolate#Isolate",
  run: "dart:isolate#Isolate",
  resolvePackageUri: "dart:isolate#Isolate",
  resolvePackageUriSync: "dart:isolate#Isolate",
  script: "dart:io#Platform",
};
const MENTION = new RegExp(`\\.\\s*(${Object.keys(REDIRECTED).join("|")})\\b`);

function redirectCalls(program: Program, launcher: string, resolves: readonly number[]): void {
  const targets = Object.entries(REDIRECTED).map(([name, owner]) => ({
    name,
    from: `${owner}.${name}`,
    to: program.procedure(`${launcher}#${name}`).reference,
  }));
  const redirect = <T extends { target: Reference; offset?: number }>(node: T): T | undefined => {
    const found = targets.find(({ from }) => node.target.is(from));
    // Any other caller must still get null in a release, which tells it that the package's files are not there.
    if (found?.name.startsWith("resolve") && !resolves.includes(node.offset ?? -1)) return undefined;
    return found && { ...node, target: found.to };
  };
  const searched = new Map<string, boolean>();
  const mayCall = (file: string): boolean => {
    const found =
      searched.get(file) ?? (!LAUNCHER_FILE.test(file) && MENTION.test(program.source(file)?.text ?? ""));
    searched.set(file, found);
    return found;
  };
  program.eachMember("**", (member) => {
    if (!mayCall(member.fileUri)) return;
    member.transform({ StaticInvocation: redirect, StaticGet: redirect, StaticTearOffConstant: redirect });
  });
}
