import { readFileSync } from "node:fs";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { sourcePath } from "../../../core/source-location.ts";
import { DIRECTIVE } from "../../../dart/project/directives.ts";
import { pinnedVersion } from "../../../dart/pub/graph.ts";
import type { Member } from "../../../kernel/index.ts";
import type { SourceLocation } from "../../../system/diagnostics/diagnostic.ts";
import { isInside } from "../../../system/files/paths.ts";

export const SPAWN_URI = "dart:isolate#Isolate.spawnUri";

/** The launcher calls `Isolate.spawnUri` too. Its file is named by its content. */
export const LAUNCHER_FILE = /\/dart_build\/workers_\w+\.dart$/;

/** How a program uses `Isolate.spawnUri`. */
export interface Spawning {
  /** The first use in each of the user's own files. Calls with `Platform.script`, the built program itself, do not count. */
  readonly ownUses: readonly SourceLocation[];
  /** The strings in the user's files that could name a program. A `*` stands for a part that is computed. */
  readonly names: readonly string[];
}

const PROGRAM_NAME =
  /(?<=['"])(?:data:|(?:[^'"\n$]|\$\w+|\$\{[^}\n]*\}){0,300}\.(?:dart|aot|dill|jit|snapshot)(?=['"]))/g;

/** Undefined if the program has no such call. The test runner's own calls are never for a worker. */
export async function findSpawning({ file }: Kernel, build: Build): Promise<Spawning | undefined> {
  if (build.options.dryRun) return undefined;
  const { packages } = build;
  const downloaded = packages.all.filter((each) => pinnedVersion(packages, each));
  const runner = packages.all.filter(({ name }) => name === "test_core");
  const isIn = (uri: string, some: typeof downloaded): boolean => {
    const path = sourcePath(uri, build);
    return path !== undefined && some.some(({ lib }) => isInside(lib, path));
  };
  return build.step({
    name: "find workers",
    quiet: true,
    cache: !build.options.hot,
    inputs: { "the kernel": file, "the downloaded packages": downloaded.map(({ name }) => name) },
    async run() {
      const kernel = readFileSync(file.path);
      if (!kernel.includes("spawnUri")) return undefined;
      const { embeddedSources } = await import("../source-table.ts");
      const sources = embeddedSources(kernel).filter(({ uri }) => !LAUNCHER_FILE.test(uri));
      const callers = sources.filter(({ uri, bytes }) => bytes.includes(".spawnUri") && !isIn(uri, runner));
      if (callers.length === 0) return undefined;
      const { tryLookInto } = await import("../../../kernel/binary/look-into.ts");
      const uses = tryLookInto(kernel, (program) => {
        const members = program.libraries().flatMap((library) => library.members);
        return callers.flatMap(({ uri }) => firstUse(members.filter(({ fileUri }) => fileUri === uri)) ?? []);
      });
      if (!uses?.length) return undefined;
      const own = sources.filter(({ uri }) => !isIn(uri, downloaded) && !isIn(uri, runner));
      return {
        ownUses: uses.filter(({ file }) => !isIn(file, downloaded)),
        names: [...new Set(own.flatMap(({ bytes }) => programNames(bytes.toString())))],
      };
    },
  });
}

function programNames(source: string): string[] {
  const code = source.replace(/^\s*\/\/.*/gm, "").replace(DIRECTIVE, "");
  return (code.match(PROGRAM_NAME) ?? []).map((name) => name.replace(/\$\w+|\$\{.*?\}/g, "*"));
}

function firstUse(members: readonly Member[]): SourceLocation | undefined {
  let location: SourceLocation | undefined;
  for (const member of members) {
    member.visit({
      StaticInvocation({ target, arguments: args }, _, context) {
        const [uri] = args.positional;
        const isSelf = uri?.kind === "StaticGet" && uri.target.is("dart:io#Platform.script");
        if (target.is(SPAWN_URI) && !isSelf) location ??= context.location ?? { file: member.fileUri };
      },
      StaticTearOffConstant({ target }) {
        if (target.is(SPAWN_URI)) location ??= member.location ?? { file: member.fileUri };
      },
    });
  }
  return location;
}
