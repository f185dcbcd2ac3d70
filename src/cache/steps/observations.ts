import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { digestData, type HashedFile, isAsHashed, isHashedFile } from "../../system/digest.ts";
import { isFile } from "../../system/files/paths.ts";
import type { Environment } from "../../system/processes/environment.ts";
import { digestVariable } from "../../system/processes/variable-reads.ts";
import type { FileDigests } from "../file-digests.ts";
import { FileGuard } from "./file-guard.ts";
import type { PortablePaths } from "./portable.ts";

/** What a step turned out to depend on: the paths and variables that it read, and the tools that it called. */
export const QuestionsSchema = z.object({
  paths: z.array(z.string()),
  calls: z.array(z.object({ tool: z.string(), args: z.array(z.string()) })),
  variables: z.optional(z.array(z.string())),
});
export type Questions = z.infer<typeof QuestionsSchema>;

/** A digest for each question, under a name that a person can read. */
export type Answers = Record<string, string>;

interface InnerRun {
  readonly questions: Questions;
  readonly answers: Answers;
  readonly isUncached?: boolean;
}

/** What a build needs in order to answer a step's questions. */
export interface KeyContext {
  readonly digests: FileDigests;
  readonly portable: PortablePaths;
  /** The build's `env` option. */
  readonly env?: Environment;
  toolArgs(tool: string, args: readonly string[]): Promise<readonly string[]>;
}

/** Asks a recorded step's questions of this checkout and these plugins. */
export async function answer(
  { paths, calls, variables = [] }: Questions,
  context: KeyContext,
): Promise<Answers> {
  const { digests, portable } = context;
  const answers = answerVariables(variables, context);
  for (const name of paths) answers[name] = digests.ofPath(portable.decodePath(name));
  for (const [index, { tool, args }] of calls.entries()) {
    const before = args.map((arg) => portable.decode(arg));
    answers[callName(tool, index)] = digestCall(before, await context.toolArgs(tool, before), context);
  }
  return answers;
}

function answerVariables(names: readonly string[], { env = process.env }: KeyContext): Answers {
  return Object.fromEntries(names.map((name) => [`the variable ${name}`, digestVariable(name, env)]));
}

function callName(tool: string, index: number): string {
  return `the arguments of ${tool}${index > 0 ? ` (call ${index + 1})` : ""}`;
}

/** The files that a plugin's added arguments name. */
function namedFiles(before: readonly string[], after: readonly string[], portable: PortablePaths): string[] {
  const own = new Set(before);
  return after
    .filter((arg) => !own.has(arg))
    .map((arg) => arg.replace(/^-[^=]*=/, ""))
    .filter((path) => isAbsolute(path) && !portable.isScratch(path) && isFile(path));
}

/** An argument that a plugin added is not made portable, and the contents of a file that it names count too. */
function digestCall(
  before: readonly string[],
  after: readonly string[],
  { digests, portable }: KeyContext,
): string {
  const own = new Set(before);
  return digestData([
    after.map((arg) => (own.has(arg) ? portable.encode(arg) : arg)),
    namedFiles(before, after, portable).map((path) => digests.ofPath(path)),
  ]);
}

export function filesIn(data: unknown): HashedFile[] {
  if (isHashedFile(data)) return [data];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(filesIn) : [];
}

/** Collects the questions and answers of a step as it runs, and tells whether a file changed during the run. */
export class Observations {
  /** Set if the step itself knows that its result must not be stored. */
  uncacheableReason: string | undefined;
  readonly #paths = new Map<string, string>();
  readonly #calls: (Questions["calls"][number] & { digest: string })[] = [];
  readonly #variables = new Set<string>();
  /** Absent if the result will serve no other run. Only the paths are then of use, to a watcher. */
  readonly #guard: FileGuard | undefined;
  /** Each tells, after the step, whether a path had the contents that are in the key. */
  readonly #checks: [path: string, holds: () => boolean][] = [];

  constructor(
    private readonly context: KeyContext,
    scratchDir: string,
    inputs: unknown,
    isReusable = true,
  ) {
    this.#guard = isReusable ? new FileGuard(scratchDir, context.portable.projectRoot) : undefined;
    for (const file of new Set(isReusable ? filesIn(inputs) : [])) {
      if (context.portable.isScratch(file.path)) this.#checks.push([file.path, () => isAsHashed(file)]);
      else this.#watch(file.path, file.digest);
    }
  }

  get paths(): string[] {
    return [...this.#paths.keys()];
  }

  /** Before the step reads `path`. */
  willRead(path: string): void {
    if (!this.#paths.has(path) && !this.context.portable.isScratch(path))
      this.#paths.set(path, this.#watch(path));
  }

  /** After a tool has read `path`: only its status can tell whether the tool saw what is there now. */
  didRead(path: string): void {
    if (this.context.portable.isScratch(path)) return;
    if (!this.#paths.has(path)) this.#paths.set(path, this.context.digests.ofPath(path));
    this.#checks.push([path, () => this.#guard?.isUntouched(path) === true]);
  }

  /** For a file that was read at another time, when it had this digest. */
  hasRead(path: string, digest: string): void {
    if (this.context.portable.isScratch(path)) return;
    if (!this.#paths.has(path)) this.#paths.set(path, digest);
    this.#checks.push([path, () => this.context.digests.ofPath(path) === digest]);
  }

  /** For variables that a plugin's own code read, as opposed to those that `passEnv` gives to tools. */
  readVariables(names: readonly string[]): void {
    for (const name of names) this.#variables.add(name);
  }

  /** Adds what a step inside this one depended on. */
  include({ questions, answers, isUncached }: InnerRun, passedVariables: readonly string[]): void {
    if (isUncached) this.uncacheableReason ??= "a step that it ran is not cached";
    for (const name of questions.paths)
      this.hasRead(this.context.portable.decodePath(name), answers[name] as string);
    for (const [index, call] of questions.calls.entries())
      this.#calls.push({ ...call, digest: answers[callName(call.tool, index)] as string });
    this.readVariables([...(questions.variables ?? []), ...passedVariables]);
  }

  async call(tool: string, args: readonly string[]): Promise<readonly string[]> {
    const { portable } = this.context;
    const changed = await this.context.toolArgs(tool, args);
    if (!this.#guard) return changed;
    for (const path of namedFiles(args, changed, portable)) this.#watch(path);
    this.#calls.push({
      tool,
      args: args.map((arg) => portable.encode(arg)),
      digest: digestCall(args, changed, this.context),
    });
    return changed;
  }

  /** After the step: a path that may not have had the contents that are in the key, if there is one. */
  findChanged(): string | undefined {
    return this.#checks.find(([, holds]) => !holds())?.[0];
  }

  /** Gives the digest that `path` must keep. */
  #watch(path: string, expected?: string): string {
    const { digests } = this.context;
    this.#guard?.watch(path);
    const digest = expected ?? digests.ofPath(path);
    this.#checks.push([
      path,
      () => digests.ofPath(path) === digest && this.#guard?.isUnchanged(path) === true,
    ]);
    return digest;
  }

  finish(): { questions: Questions; answers: Answers } {
    const read = [...this.#paths].map(
      ([path, digest]) => [this.context.portable.encodePath(path), digest] as const,
    );
    const called = this.#calls.map(({ tool, digest }, index) => [callName(tool, index), digest] as const);
    const variables = [...this.#variables].sort();
    return {
      questions: {
        paths: read.map(([name]) => name).sort(),
        calls: this.#calls.map(({ tool, args }) => ({ tool, args })),
        variables,
      },
      answers: { ...Object.fromEntries([...read, ...called]), ...answerVariables(variables, this.context) },
    };
  }
}
