import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Step, StepContext } from "../../cache/steps/step.ts";
import type { Build } from "../../core/build.ts";
import { missingMain } from "../../dart/load-checks/main.ts";
import { pinnedVersion } from "../../dart/pub/graph.ts";
import { BuildError, type Diagnostic } from "../../system/diagnostics/diagnostic.ts";
import { Globs } from "../../system/files/globs.ts";
import { toolFailed } from "../../system/processes/tool.ts";
import { type Command, type Compilation, inputsOf } from "./compilers.ts";
import { parseMessages } from "./messages.ts";
import { Sources } from "./sources.ts";

/** A tool that starts from the user's sources. */
export interface SourceJob<T> {
  readonly name: string;
  readonly schema: Step<T>["schema"];
  readonly inputs?: Readonly<Record<string, unknown>>;
  command(entry: string): Command;
  /** Gives the URIs that the tool has read, once it has run in `cwd`. */
  sourcesRead(cwd: string, step: StepContext): Promise<string[]>;
  result(cwd: string, step: StepContext, toPath: (uri: string) => string | undefined): Promise<T>;
}

/** Runs the tool over the sources as a cached step, and reports its messages with the user's own paths. */
export function compileSources<T>(job: SourceJob<T>, compilation: Compilation, build: Build): Promise<T> {
  const { name, schema, inputs, command } = job;
  async function attempt(step: StepContext, sources: Sources, cwd: string): Promise<T> {
    mkdirSync(cwd, { recursive: true });
    sources.mount(cwd);
    const call = command(sources.entry);
    const result = await step.exec({ ...call, cwd, allowFailure: true });
    const toPath = (uri: string): string | undefined => sources.toPath(uri, cwd);
    const messages = parseMessages(result, toPath);
    const diagnostics = messages.map(({ message, hint, ...rest }) => ({
      ...rest,
      message: sources.reveal(message, cwd),
      hint: hint && sources.reveal(hint, cwd),
    }));
    if (result.exitCode === 0) {
      for (const diagnostic of diagnostics) build.report(diagnostic);
      if (!step.dryRun)
        step.discovered((await job.sourcesRead(cwd, step)).flatMap((uri) => toPath(uri) ?? []));
      return job.result(cwd, step, toPath);
    }
    const wider = sources.retry(messages.map(({ message }) => message).join("\n"), cwd);
    if (wider) return attempt(step, wider, join(cwd, "wider"));
    await trackSuspects(diagnostics, step, build);
    throw failure(diagnostics, build) ?? toolFailed(call, result);
  }

  const sources = new Sources(build).unambiguous();
  return build.step({
    name,
    supportsDryRun: true,
    schema,
    inputs: {
      ...inputsOf(compilation, command(sources.entry), build),
      ...inputs,
      "the package config": sources.key,
      "the entry point": build.sourceUri(sources.main),
      "the added sources": build.sources,
    },
    run: (step) => attempt(step, sources, step.dir),
  });
}

/** A front end that fails does not say what it read, so a watch waits for any file that might hold the cause. */
async function trackSuspects(
  diagnostics: readonly Diagnostic[],
  step: StepContext,
  build: Build,
): Promise<void> {
  if (!build.recurring) return;
  const { changed, unchanged } = await step.sincePrevious();
  const named = diagnostics.flatMap(({ location }) => location?.file ?? []);
  const { project, packages } = build;
  const track = (path: string): void => build.track(path);
  const editable = packages.all.filter((each) => !pinnedVersion(packages, each)).map(({ lib }) => lib);
  const own = [project.root, ...editable].flatMap((dir) =>
    new Globs(dir, ["**/*.dart"])
      .find({ track, avoid: [join(project.root, "build")] })
      .map((file) => join(dir, file)),
  );
  for (const path of [...changed, ...unchanged, ...named, ...own]) track(path);
}

/** Reports the compiler's messages but for the last error, which it gives. */
function failure(diagnostics: readonly Diagnostic[], build: Build): BuildError | undefined {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const lacksMain = ({ message }: Diagnostic): boolean => message.startsWith("No 'main' method found");
  if (errors.length > 0 && errors.every(lacksMain))
    return new BuildError(missingMain("The entry point", build.project.entry));
  const last = errors.findLast((error) => !lacksMain(error));
  for (const each of diagnostics) if (each !== last && !lacksMain(each)) build.report(each);
  return last && new BuildError(last);
}
