import { relative, resolve, sep } from "node:path";
import { type ConfigKeys, entriesOf } from "../../config/keys.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import {
  type OptionsWithSpares,
  resolveSettings,
  type Settings,
  SPARE_CONFIGS,
} from "../../config/resolve.ts";
import { findProject, type Project, programName } from "../../dart/project/project.ts";
import { UsageError } from "../../system/diagnostics/diagnostic.ts";

/** One of several programs in a build. */
export interface Program {
  readonly entry: string;
  /** What messages call it: its entry point, from the working folder. */
  readonly label: string;
  /** Its package's folder. */
  readonly root: string;
  /** Keeps its output and symbols apart from the others'. */
  readonly subfolder: string | undefined;
}

/** Each of these names one file, which the programs would take from each other. */
const FOR_ONE_PROGRAM = { depfile: "--depfile", trace: "--trace", fromSnapshot: "--from-snapshot" } as const;

export async function planPrograms(
  entries: readonly string[],
  options: OptionsWithSpares,
  keys: ConfigKeys,
): Promise<Program[]> {
  const cwd = resolve(options.cwd ?? ".");
  const found = entries.map((entry) => findProject(cwd, resolve(cwd, entry)));
  const projects = [...new Map(found.map((project) => [project.entry, project])).values()];
  const settings = new Map<Project, Settings | undefined>();
  for (const project of projects) {
    // A config that does not load is reported by its program's own build, so that the others can go on.
    const resolving = resolveSettings({ ...options, entry: project.entry }, keys);
    settings.set(project, await resolving.catch(() => undefined));
  }
  // Only now, so that each program has a config of its own.
  for (const each of settings.values()) if (each?.loaded) options[SPARE_CONFIGS]?.add(each.loaded);

  const sharing = (project: Project, key: string): Project[] => {
    const valueFor = (each: Project): unknown => settings.get(each)?.options[key as keyof ResolvedOptions];
    return projects.filter(
      (other) => other !== project && valueFor(project) && valueFor(other) === valueFor(project),
    );
  };
  const outputFolders = [
    "out",
    ...entriesOf(keys).flatMap(([name, key]) => (key.isOutputFolder ? name : [])),
  ];

  for (const [key, flag] of Object.entries(FOR_ONE_PROGRAM)) {
    if (projects.every((project) => sharing(project, key).length === 0)) continue;
    throw new UsageError({
      code: "option-invalid",
      message: `${flag} is for one program, and this build has ${projects.length}.`,
      hint: "Build each with a command of its own.",
    });
  }

  return projects.map((project) => {
    const { entry, root } = project;
    const label = relative(cwd, entry).split(sep).join("/");
    const rivals = [
      ...projects.filter((other) => other !== project && other.root === root),
      ...outputFolders.flatMap((key) => sharing(project, key)),
    ];
    const name = programName(project);
    const isUnique = rivals.every((other) => programName(other) !== name);
    const subfolder = isUnique ? name : label.replace(/^(\.\.\/)+|\.dart$/g, "").replaceAll("/", "-");
    return { entry, label, root, subfolder: rivals.length > 0 ? subfolder : undefined };
  });
}
