import { relative, resolve, sep } from "node:path";
import type { BuildOptions } from "../config/schema.ts";
import { UsageError } from "../diagnostics/diagnostic.ts";
import { findProject, programName } from "../project/project.ts";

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

export function planPrograms(entries: readonly string[], options: BuildOptions): Program[] {
  const cwd = resolve(options.cwd ?? ".");
  const found = entries.map((entry) => findProject(cwd, resolve(cwd, entry)));
  const projects = [...new Map(found.map((project) => [project.entry, project])).values()];
  for (const [key, flag] of Object.entries(FOR_ONE_PROGRAM)) {
    if (projects.length === 1 || options[key as keyof typeof FOR_ONE_PROGRAM] === undefined) continue;
    throw new UsageError({
      code: "option-invalid",
      message: `${flag} is for one program, and this build has ${projects.length}.`,
      hint: "Build each with a command of its own.",
    });
  }

  const isShared = options.out !== undefined || options.splitDebugInfo !== undefined;
  return projects.map((project) => {
    const { entry, root } = project;
    const label = relative(cwd, entry).split(sep).join("/");
    const rivals = projects.filter((other) => other !== project && (isShared || other.root === root));
    const name = programName(project);
    const isUnique = rivals.every((other) => programName(other) !== name);
    const subfolder = isUnique ? name : label.replace(/^(\.\.\/)+|\.dart$/g, "").replaceAll("/", "-");
    return { entry, label, root, subfolder: rivals.length > 0 ? subfolder : undefined };
  });
}
