import { join, resolve } from "node:path";
import type { ConfigKeys } from "../../config/keys.ts";
import { type OptionsWithSpares, resolveSettings, SPARE_CONFIGS } from "../../config/resolve.ts";
import { mayHaveMain } from "../../dart/project/main-function.ts";
import { packageRootOf, scriptsOf } from "../../dart/project/project.ts";
import { dependsOnFlutter, readPubspec } from "../../dart/project/pubspec.ts";
import { membersOf } from "../../dart/project/workspace.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";
import { findUp, isFile } from "../../system/files/paths.ts";

/** The entry points of the package around `cwd` and, if it is a workspace's root, of every member. */
export async function findAllEntries(options: OptionsWithSpares, keys: ConfigKeys): Promise<string[]> {
  const root = packageRootOf(resolve(options.cwd ?? "."));
  const entries: string[] = [];
  for (const member of membersOf(root)) entries.push(...(await entriesOf(member, options, keys)));
  if (entries.length > 0) return entries;
  throw new UsageError({
    code: "entry-not-found",
    message: `No package in ${root} has a script with a main function in bin/, or is a Flutter app with lib/main.dart.`,
    hint: 'Name the entry points, or list them under "entries" in the config.',
  });
}

/** The package's config decides, if it names entry points inside the package. */
async function entriesOf(root: string, given: OptionsWithSpares, keys: ConfigKeys): Promise<string[]> {
  const config = typeof given.config === "string" ? resolve(given.cwd ?? ".", given.config) : given.config;
  const { mode, env, flavor, targets } = given;
  const spares = given[SPARE_CONFIGS];
  const asked = { mode, env, flavor, targets, config, cwd: root, [SPARE_CONFIGS]: spares };
  const { options, loaded } = await resolveSettings(asked, keys);
  if (loaded) spares?.add(loaded);
  const configured = [...options.entries, ...(options.entry ? [options.entry] : [])].filter(
    (entry) => findUp("pubspec.yaml", join(entry, "..")) === root,
  );
  if (configured.length > 0) return configured;
  const app = join(root, "lib", "main.dart");
  const pubspec = readPubspec(join(root, "pubspec.yaml"));
  // A Flutter package's scripts are for `dart run`: built for an engine, they would be no apps.
  if (dependsOnFlutter(pubspec)) return [app].filter(isFile);
  return scriptsOf(root).filter((script) => mayHaveMain(script, pubspec));
}
