import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StepContext } from "../../cache/steps/step.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";
import { letClockTick, updateFiles } from "../../system/files/generated-files.ts";
import { fingerprint, status } from "../../system/files/status.ts";
import type { ToolCall } from "../../system/processes/tool.ts";
import type { Entries } from "./ledger.ts";

/** What a run leaves in the cache. */
export interface Generated {
  readonly files: readonly { path: string; file: HashedFile; executable: boolean }[];
  /** Files that match the outputs and that the generator did not write. */
  readonly others: readonly string[];
}

export interface Run {
  readonly name: string;
  readonly cwd: string;
  readonly call: ToolCall;
  readonly incremental: boolean;
  readonly guessed: boolean;
  /** The files that match the outputs before the run. */
  readonly present: ReadonlyMap<string, HashedFile>;
  /** The generator's earlier files that nobody has changed. */
  readonly owned: Entries;
  findOutputs(): string[];
}

const SHOWN_LINES = 60;

/** Runs the command in the project, and copies what it made into the step's folder. */
export async function runGenerator(run: Run, step: StepContext): Promise<Generated> {
  const { cwd, owned } = run;
  const copy = (path: string, name: string): HashedFile => {
    copyFileSync(join(cwd, path), step.path(name));
    return step.output(name);
  };
  const stampOf = (path: string): string => fingerprint(status(join(cwd, path)));

  // Earlier files go first, or one that is no longer made would stay for ever. An incremental generator
  // clears up its own, but would trust one that came from the cache to be what it last wrote.
  const removed = [...owned]
    .filter(([, { restored }]) => restored || !run.incremental)
    .map(([path], index) => [join(cwd, path), copy(path, `before/${index}`)] as const);
  for (const [path] of removed) rmSync(path);
  const before = new Map(run.findOutputs().map((path) => [path, stampOf(path)]));
  try {
    await execute(run, step);
  } catch (error) {
    await updateFiles(removed.map(([path, file]) => [path, readFileSync(file.path)]));
    throw error;
  }
  await letClockTick();

  const files: Generated["files"][number][] = [];
  const others: string[] = [];
  for (const [index, path] of run.findOutputs().entries()) {
    const file = (owned.has(path) || before.get(path) !== stampOf(path)) && copy(path, `after/${index}`);
    const executable = ((status(join(cwd, path))?.mode ?? 0) & 0o100) !== 0;
    if (file && !mayBeAnEdit(run, path, file)) files.push({ path, file, executable });
    else others.push(path);
  }
  // The generator may have read them, or found them up to date. So the result holds only where they are the same.
  step.discovered(others.map((path) => join(cwd, path)));
  return { files, others };
}

/** A guessed glob can match a person's file, such as `app.config.dart`, and they may save it during the run. */
function mayBeAnEdit({ guessed, owned, present }: Run, path: string, now: HashedFile): boolean {
  if (!guessed || owned.has(path) || (present.get(path) ?? now).digest === now.digest) return false;
  return !/generated|do not (edit|modify)/i.test(readFileSync(now.path, "latin1").slice(0, 1000));
}

async function execute({ name, call }: Run, step: StepContext): Promise<void> {
  const { exitCode, stdout, stderr } = await step.exec(call);
  if (exitCode === 0) return;
  // A generator logs its progress first, and its errors last.
  const ends = [stdout, stderr].flatMap((text) => {
    const lines = text.trim() === "" ? [] : text.trim().split(/\r?\n/);
    return lines.length > SHOWN_LINES ? ["...", ...lines.slice(-SHOWN_LINES)] : lines;
  });
  throw new BuildError({
    code: "generator-failed",
    message: [`The generator "${name}" failed with exit code ${exitCode}.`, ...ends].join("\n"),
    hint: `Correct what it reports. It ran in ${call.cwd}.`,
  });
}
