import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import type { Build } from "../../core/build.ts";
import type { EmbeddedSource } from "../../dart/compiler/source-table.ts";
import type { Dependency } from "../../dart/project/dependencies.ts";
import { DIRECTIVE } from "../../dart/project/directives.ts";
import { pinnedVersion } from "../../dart/pub/graph.ts";
import { ancestors } from "../../system/files/paths.ts";

/** What a suite's source text shows that it uses, besides its own code and the files of its packages. */
export const ReachSchema = z.object({
  /** It may run any code of the workspace. */
  startsPrograms: z.boolean(),
  /** It lists a folder, names a Dart file or opens a computed path, so it may read the sources of other suites. */
  readsSources: z.boolean(),
  /** Environment variables. */
  variables: z.array(z.string()),
  /** Paths that lead out of the package. */
  paths: z.array(z.string()),
});
export type Reach = z.infer<typeof ReachSchema>;

const STARTS_PROGRAM =
  /\bProcess\s*\.(run|start)|\b(Test)?Process(Manager|\.start)|\bspawn(Uri|HybridUri|HybridCode)\b/;
const NAMES_SOURCE = /\.dart['"]|['"](\.\/)?(lib|bin)['"/]/;
const LISTS_FOLDER = /\.list(FileSystem)?(Sync)?\(/;
/** Any file but one whose string ends in an extension that is not Dart's. */
const OPENS_ANY_FILE = /\bFile(?:\.fromUri)?\((?![^;\n]{0,200}?\.(?!dart)\w+['"]\s*\))/;
/** Such as `join('..', 'shared')`. */
const JOINED_UPWARDS = /\.\.(?<=['"]\.\.)(?:['"]\s*,\s*['"][^'"\n]+)+/g;
const VARIABLE = /\benvironment\s*(?:\[|\.containsKey\()\s*['"](\w+)['"]/g;
const WHOLE_ENVIRONMENT = /\bPlatform\s*\.environment\b(?!\s*\[\s*['"])/;
const LIKE_A_VARIABLE = /['"]([A-Z][A-Z\d_]+)['"]/g;
/** It may follow a computed folder. Up to the last slash, if the rest is computed. */
const PATH_UPWARDS = /\.\.\/(?<=(?:['"]|\}\/)\.\.\/)(?:[^'"$\n]*(?=['"])|[^'"$\n]*\/)/g;

/** The runner and the packages that it needs. They can start programs and have files, but none of that is a suite's. */
export function runnerPackages(dependencies: readonly Dependency[]): Set<string> {
  const names = new Set(["test", "flutter_test"]);
  const byName = new Map(dependencies.map((each) => [each.name, each]));
  for (const name of names) for (const each of byName.get(name)?.dependencies ?? []) names.add(each);
  return new Set([...names].filter((name) => byName.get(name)?.kind !== "app"));
}

export function reachOf(
  sources: readonly EmbeddedSource[],
  { dependencies, packages }: Pick<Build, "dependencies" | "packages">,
): Reach {
  const ofRunner = runnerPackages(dependencies);
  const roles = new Map(
    packages.all.map((each) => [
      each.lib,
      ofRunner.has(each.name) ? "runner" : pinnedVersion(packages, each) ? "downloaded" : "library",
    ]),
  );
  const texts = sources.flatMap(({ uri, bytes }) => {
    const folders = uri.startsWith("file:") ? [...ancestors(fileURLToPath(uri))] : [];
    const role = folders.map((folder) => roles.get(folder)).find(Boolean) ?? "test";
    return role === "runner" ? [] : { role, text: bytes.toString().replace(DIRECTIVE, "") };
  });
  const testCode = texts.filter(({ role }) => role === "test").map(({ text }) => text);
  const ownCode = texts.filter(({ role }) => role !== "downloaded").map(({ text }) => text);
  const sorted = (names: readonly string[]): string[] => [...new Set(names)].sort();
  const asPaths = (text: string): string =>
    text.replace(JOINED_UPWARDS, (parts) => parts.replace(/['"]\s*,\s*['"]/g, "/"));
  // Code that holds the whole map may look up any name that it has.
  const namings = ownCode.some((text) => WHOLE_ENVIRONMENT.test(text))
    ? [VARIABLE, LIKE_A_VARIABLE]
    : [VARIABLE];
  const named = ownCode.flatMap((text) => namings.flatMap((naming) => [...text.matchAll(naming)]));
  return {
    startsPrograms: texts.some(({ text }) => STARTS_PROGRAM.test(text)),
    readsSources:
      testCode.some((text) => NAMES_SOURCE.test(text)) ||
      ownCode.some((text) => LISTS_FOLDER.test(text) || OPENS_ANY_FILE.test(text)),
    variables: sorted(named.map(([, name = ""]) => name)),
    paths: sorted(ownCode.flatMap((text) => asPaths(text).match(PATH_UPWARDS) ?? [])),
  };
}
