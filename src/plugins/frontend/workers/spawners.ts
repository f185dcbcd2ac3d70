import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { isSourceOf } from "../../../core/source-location.ts";
import { pinnedVersion } from "../../../dart/pub/graph.ts";
import type { Expression, Member, Program } from "../../../kernel/index.ts";
import type { SourceLocation } from "../../../system/diagnostics/diagnostic.ts";

const SPAWN_URI = "dart:isolate#Isolate.spawnUri";
const SPAWN_HYBRID = /^package:test_api\/.*#spawnHybrid(Uri|Code)$/;

/** The launcher calls `Isolate.spawnUri` too. Its file is named by its content. */
export const LAUNCHER_FILE = /\/dart_build\/workers_\w+\.dart$/;

/** One use of `Isolate.spawnUri`. */
export interface Spawn {
  /** What it may start. A `*` stands for a part that is only known at run time. */
  readonly names: readonly string[];
  /** The call, or where the user's code hands a dependency the URI. Undefined if the user's code has no part in it. */
  readonly location?: SourceLocation | undefined;
  /** The file offsets of the uses of `Isolate.resolvePackageUri` that its URI comes from. */
  readonly resolves?: readonly number[];
  /** Its URI comes from `Platform.script`, which is another file than under `dart`. */
  readonly readsScript?: boolean;
  /** Some of its names are in libraries that a reload has left out. */
  readonly isPartial?: boolean;
  /** The test runner makes the call for a suite, in an isolate that dart-build has not compiled. */
  readonly isHybrid?: boolean;
}

/** The test runner's own calls are never for a worker. */
export async function findSpawns({ file, delta = false }: Kernel, build: Build): Promise<Spawn[]> {
  if (build.options.dryRun) return [];
  const { packages } = build;
  const script = basename(build.project.entry);
  const downloaded = packages.all.filter((each) => pinnedVersion(packages, each));
  const runner = packages.all.filter(({ name }) => /^test(_core|_api)?$/.test(name));
  const isIn = (uri: string, some: typeof downloaded): boolean => isSourceOf(uri, some, build) === true;
  return build.step({
    name: "find workers",
    quiet: true,
    cache: !build.options.hot,
    inputs: { "the kernel": file, "the downloaded packages": downloaded.map(({ name }) => name), script },
    async run() {
      const kernel = readFileSync(file.path);
      if (!kernel.includes("spawnUri") && !kernel.includes("spawnHybrid")) return [];
      const { embeddedSources } = await import("../../../dart/compiler/source-table.ts");
      const sources = embeddedSources(kernel).filter(({ uri }) => !LAUNCHER_FILE.test(uri));
      const filesWith = (word: string): string[] =>
        sources.filter(({ uri, bytes }) => bytes.includes(word) && !isIn(uri, runner)).map(({ uri }) => uri);
      if (filesWith(".spawnUri").length + filesWith("spawnHybrid").length === 0) return [];
      const { tryLookInto } = await import("../../../kernel/binary/look-into.ts");
      const { Tracer } = await import("./tracer.ts");
      const look = (program: Program): Spawn[] => {
        const members = program.libraries().flatMap((library) => library.members);
        const membersMentioning = (word: string): typeof members => {
          const files = new Set(filesWith(word));
          return members.filter(({ fileUri }) => files.has(fileUri));
        };
        const spawns: Spawn[] = [];
        for (const member of membersMentioning(".spawnUri")) {
          const note = (uri: Expression | undefined, call: SourceLocation | undefined): void => {
            let location = isIn(member.fileUri, downloaded) ? undefined : call;
            const onMember = (other: Member): void => {
              if (!isIn(other.fileUri, downloaded)) location ??= other.location;
            };
            const tracer = new Tracer({ kernel: program, script, membersMentioning, onMember });
            const names = uri ? tracer.trace(uri, member) : ["*"];
            const { resolves, readsScript, isCutShort } = tracer;
            spawns.push({ names, location, resolves, readsScript, isPartial: delta && isCutShort });
          };
          member.visit({
            StaticInvocation: ({ target, arguments: args }, _, { location }) =>
              target.is(SPAWN_URI) && note(args.positional[0], location),
            StaticTearOffConstant: ({ target }) => target.is(SPAWN_URI) && note(undefined, member.location),
          });
        }
        for (const member of membersMentioning("spawnHybrid")) {
          member.visit({
            StaticInvocation({ target }, _, { location }) {
              if (SPAWN_HYBRID.test(`${target.libraryUri}#${target.qualifiedName}`))
                spawns.push({ names: ["*"], location, isHybrid: true });
            },
          });
        }
        return spawns;
      };
      return tryLookInto(kernel, look) ?? [];
    },
  });
}
