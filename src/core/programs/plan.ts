import { relative, resolve, sep } from "node:path";
import { UserModules } from "../../config/modules.ts";
import type { ResolvedOptions } from "../../config/options.ts";
import { resolveSettings } from "../../config/resolve.ts";
import type { BuildOptions } from "../../config/schema.ts";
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

export async function planPrograms(entries: readonly string[], options: BuildOptions): Promise<Program[]> {
  const cwd = resolve(options.cwd ?? ".");
  const found = entries.map((entry) => findProject(cwd, resolve(cwd, entry)));
  const projects = [...new Map(found.map((project) => [project.entry, project])).values()];
  const settings = new Map<Project, Partial<ResolvedOptions>>();
  for (const project of projects) settings.set(project, await settingsOf(project, options));
  const sharing = (project: Project, key: keyof ResolvedOptions): Project[] => {
    const own = settings.get(project)?.[key];
    return projects.filter((other) => other !== project && own && settings.get(other)?.[key] === own);
  };

  for (const [key, flag] of Object.entries(FOR_ONE_PROGRAM)) {
    if (projects.every((project) => sharing(project, key as keyof ResolvedOptions).length === 0)) continue;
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
      ...sharing(project, "out"),
      ...sharing(project, "splitDebugInfo"),
    ];
    const name = programName(project);
    const isUnique = rivals.every((other) => programName(other) !== name);
    const subfolder = isUnique ? name : label.replace(/^(\.\.\/)+|\.dart$/g, "").replaceAll("/", "-");
    return { entry, label, root, subfolder: rivals.length > 0 ? subfolder : undefined };
  });
}

/** A config that does not load is reported by its program's own build, so that the others can go on. */
function settingsOf({ entry }: Project, given: BuildOptions): Promise<Partial<ResolvedOptions>> {
  return resolveSettings({ ...given, entry }, new UserModules()).then(
    ({ options }) => options,
    () => ({}),
  );
}
