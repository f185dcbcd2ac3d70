import { readFileSync } from "node:fs";
import type { Kernel } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import { sourcePath } from "../../../core/source-location.ts";
import type { Member, Node } from "../../../kernel/index.ts";
import type { SourceLocation } from "../../../system/diagnostics/diagnostic.ts";
import { isInside } from "../../../system/files/paths.ts";

export const SPAWN_URI = "dart:isolate#Isolate.spawnUri";

/** The launcher calls `Isolate.spawnUri` too. Its file is named by its content. */
export const LAUNCHER_FILE = /\/dart_build\/workers_\w+\.dart$/;

/** One of the user's files that uses `Isolate.spawnUri`. */
export interface Spawner {
  /** The first use. */
  readonly location: SourceLocation;
  /** The strings in the file that could name a program. */
  readonly names: readonly string[];
  /** Whether every use is a call with `Platform.script`, which is the built program itself. */
  readonly spawnsOnlyItself: boolean;
}

const PROGRAM_NAME = /^[^\n]*\.(dart|aot|dill|jit|snapshot)$|^data:/;

/** Packages that pub has downloaded are passed over, since many of them hold tools that the program never starts. */
export async function findSpawners({ file }: Kernel, build: Build): Promise<Spawner[]> {
  if (build.options.dryRun) return [];
  const { pubCache } = build.packages.origin;
  const isDownloaded = (path: string): boolean =>
    pubCache !== undefined && isInside(build.packages.toPath(pubCache) ?? pubCache, path);
  return build.step({
    name: "find workers",
    quiet: true,
    cache: !build.options.hot,
    inputs: {
      "the kernel": file,
      "the downloaded packages": build.packages.all
        .filter(({ root }) => isDownloaded(root))
        .map(({ name }) => name),
    },
    async run() {
      const kernel = readFileSync(file.path);
      if (!kernel.includes("spawnUri")) return [];
      const { embeddedSources } = await import("../source-table.ts");
      const uris = embeddedSources(kernel)
        .filter(({ uri, bytes }) => bytes.includes(".spawnUri") && !LAUNCHER_FILE.test(uri))
        .map(({ uri }) => uri)
        .filter((uri) => !isDownloaded(sourcePath(uri, build) ?? uri));
      if (uris.length === 0) return [];
      const { tryLookInto } = await import("../../../kernel/binary/look-into.ts");
      const found = tryLookInto(kernel, (program) => {
        const members = program.libraries().flatMap((library) => library.members);
        return uris.flatMap((uri) => describe(members.filter(({ fileUri }) => fileUri === uri)) ?? []);
      });
      return found ?? [];
    },
  });
}

function describe(members: readonly Member[]): Spawner | undefined {
  const names = new Set<string>();
  let location: SourceLocation | undefined;
  let spawnsOnlyItself = true;
  const note = ({ value }: Node<"StringLiteral" | "StringConstant">): void => {
    if (PROGRAM_NAME.test(value)) names.add(value.startsWith("data:") ? "data:" : value);
  };
  for (const member of members) {
    member.visit({
      StringLiteral: note,
      StringConstant: note,
      StaticInvocation({ target, arguments: args }, _, context) {
        if (!target.is(SPAWN_URI)) return;
        const [uri] = args.positional;
        location ??= context.location ?? { file: member.fileUri };
        spawnsOnlyItself &&= uri?.kind === "StaticGet" && uri.target.is("dart:io#Platform.script");
      },
      StaticTearOffConstant({ target }) {
        if (!target.is(SPAWN_URI)) return;
        location ??= member.location ?? { file: member.fileUri };
        spawnsOnlyItself = false;
      },
    });
  }
  return location && { location, names: [...names], spawnsOnlyItself };
}
