import type { Build, KernelTransform } from "../../core/build.ts";
import type { Library, Program } from "../../kernel/index.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { amend, locateFailure } from "./failure.ts";

const HOOK = "transformKernel";

/** What one transform did. */
export type TransformReport = {
  readonly plugin: string;
  readonly places: number;
  readonly libraries: number;
};

/** Runs one transform and verifies what it did. `unmatched` has a warning for each name or pattern that matched nothing. */
export async function runTransform(
  { plugin, run, optional = false }: KernelTransform,
  program: Program,
  build: Build,
): Promise<TransformReport & { unmatched: Diagnostic[]; edited: Library[] }> {
  const { journal } = program;
  const before = program.changeCount;
  const named = (message: string): string => `${plugin}: ${message}`;
  let failure: BuildError | undefined;
  journal.begin(optional);
  try {
    await run(program, build);
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    if (error.code === "transform-no-match") amend(error, { message: named(error.diagnostic.message) });
    failure = locateFailure(error, program);
    // An optional transform ends where it needs a library that this entry point does not import.
    if (!optional || journal.lackedLibrary !== error) throw failure;
  }
  const unmatched = journal
    .end(program)
    .map((warning) => ({ ...warning, message: named(warning.message), plugin, hook: HOOK }));
  const edited = verify(plugin, program);
  // An optional transform that stops after its first edit would leave the program half changed.
  if (failure && (program.changeCount > before || edited.length > 0)) throw failure;
  const libraries = journal.noteEdits(edited);
  // An edit by plain assignment is found, but not counted.
  return { plugin, libraries, places: Math.max(program.changeCount - before, libraries), unmatched, edited };
}

function verify(plugin: string, program: Program): Library[] {
  try {
    return program.verify();
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    const { message, location } = error.diagnostic;
    throw amend(error, {
      plugin,
      hook: HOOK,
      message: `Plugin "${plugin}" left the program broken.\n${message}`,
      location: location && program.onDisk(location),
    });
  }
}
