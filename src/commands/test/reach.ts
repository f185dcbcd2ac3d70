import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import type { Dependency } from "../../dart/project/dependencies.ts";
import { DIRECTIVE } from "../../dart/project/directives.ts";
import type { EmbeddedSource } from "../../plugins/frontend/source-table.ts";
import { isInside } from "../../system/files/paths.ts";

/** What a suite's source text shows that it uses, besides its own code and the files of its packages. */
export const ReachSchema = z.object({
  /** It starts a program or reads source files, so any Dart file may matter. */
  dartFiles: z.boolean(),
  /** Environment variables. */
  variables: z.array(z.string()),
  /** Paths that lead out of the package. */
  paths: z.array(z.string()),
});
export type Reach = z.infer<typeof ReachSchema>;

const STARTS_PROGRAM =
  /\bProcess\s*\.(run|start)|\b(Test)?Process(Manager|\.start)|\bspawn(Uri|HybridUri|HybridCode)\b/;
const NAMES_SOURCES = /\.dart['"]|['"](\.\/)?(lib|bin)['"/]|\.list(Sync)?\(\s*recursive/;
const VARIABLE = /\benvironment\s*(?:\[|\.containsKey\()\s*['"](\w+)['"]/g;
/** Up to the last slash, if the rest is computed. */
const PATH_UPWARDS = /(?<=['"])\.\.\/(?:[^'"$\n]*(?=['"])|[^'"$\n]*\/)/g;

/** The runner and the packages that it needs. They can start programs and have files, but none of that is a suite's. */
export function runnerPackages(dependencies: readonly Dependency[]): Set<string> {
  const names = new Set(["test", "flutter_test"]);
  const byName = new Map(dependencies.map((each) => [each.name, each]));
  for (const name of names) for (const each of byName.get(name)?.dependencies ?? []) names.add(each);
  return new Set([...names].filter((name) => byName.get(name)?.kind !== "app"));
}

export function reachOf(sources: readonly EmbeddedSource[], dependencies: readonly Dependency[]): Reach {
  const ofRunner = runnerPackages(dependencies);
  const libs = dependencies.map(({ name, root }) => ({
    folder: join(root, "lib"),
    isRunners: ofRunner.has(name),
  }));
  const texts = sources.flatMap(({ uri, bytes }) => {
    const lib = uri.startsWith("file:")
      ? libs.find(({ folder }) => isInside(folder, fileURLToPath(uri)))
      : undefined;
    return lib?.isRunners ? [] : [{ text: bytes.toString().replace(DIRECTIVE, ""), isTestCode: !lib }];
  });
  const testCode = texts.filter(({ isTestCode }) => isTestCode).map(({ text }) => text);
  const sorted = (names: readonly string[]): string[] => [...new Set(names)].sort();
  return {
    dartFiles:
      texts.some(({ text }) => STARTS_PROGRAM.test(text)) ||
      testCode.some((text) => NAMES_SOURCES.test(text)),
    variables: sorted(testCode.flatMap((text) => [...text.matchAll(VARIABLE)].map(([, name = ""]) => name))),
    paths: sorted(testCode.flatMap((text) => text.match(PATH_UPWARDS) ?? [])),
  };
}
