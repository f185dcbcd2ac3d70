import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { isFile } from "../../project/paths.ts";
import { digestData } from "../digest.ts";
import { ABSENT, type FileDigests } from "../file-digests.ts";
import type { PortablePaths } from "./portable.ts";

/** What a step turned out to depend on: the paths that it read and the tools that it called. All is portable. */
export const QuestionsSchema = z.object({
  paths: z.array(z.string()),
  calls: z.array(z.object({ tool: z.string(), args: z.array(z.string()) })),
});
export type Questions = z.infer<typeof QuestionsSchema>;

/** A digest for each question, under a name that a person can read. */
export type Answers = Record<string, string>;

export interface Surroundings {
  readonly digests: FileDigests;
  readonly portable: PortablePaths;
  toolArgs(tool: string, args: readonly string[]): Promise<readonly string[]>;
}

/** Asks a recorded step's questions of this checkout and these plugins. */
export async function answer({ paths, calls }: Questions, around: Surroundings): Promise<Answers> {
  const { digests, portable } = around;
  const answers: Answers = {};
  for (const name of paths) answers[name] = digests.ofPath(portable.decodePath(name));
  for (const [index, { tool, args }] of calls.entries()) {
    const before = args.map((arg) => portable.decode(arg));
    answers[callName(tool, index)] = digestCall(before, await around.toolArgs(tool, before), around);
  }
  return answers;
}

function callName(tool: string, index: number): string {
  return `the arguments of ${tool}${index > 0 ? ` (call ${index + 1})` : ""}`;
}

/** An argument that a plugin added counts to the letter, and so does a file that it names. */
function digestCall(
  before: readonly string[],
  after: readonly string[],
  { digests, portable }: Surroundings,
): string {
  const own = new Set(before);
  const named = after
    .filter((arg) => !own.has(arg))
    .map((arg) => arg.replace(/^-[^=]*=/, ""))
    .filter((path) => isAbsolute(path) && !portable.isScratch(path) && isFile(path));
  return digestData([
    after.map((arg) => (own.has(arg) ? portable.encode(arg) : arg)),
    named.map((path) => digests.ofPath(path)),
  ]);
}

/** Collects the questions and answers of a step as it runs. */
export class Observations {
  readonly #paths = new Map<string, string>();
  readonly #calls: (Questions["calls"][number] & { digest: string })[] = [];
  readonly #startedAt: number;
  #unknowable = false;

  constructor(
    private readonly around: Surroundings,
    scratchDir: string,
  ) {
    // File times come from a coarser clock than `Date.now()`, so the start is read from that clock too.
    this.#startedAt = statSync(scratchDir).ctimeMs;
  }

  get paths(): string[] {
    return [...this.#paths.keys()];
  }

  /** Before the step reads `path`. */
  willRead(path: string): void {
    if (!this.#paths.has(path) && !this.around.portable.isScratch(path)) {
      this.#paths.set(path, this.around.digests.ofPath(path));
    }
  }

  /** After a tool has read `path`: only its status can tell whether the tool saw what is there now. */
  didRead(path: string): void {
    if (this.around.portable.isScratch(path)) return;
    this.willRead(path);
    const changedAt = statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Number.POSITIVE_INFINITY;
    // Some file systems round times down to one or two seconds.
    const rounding = changedAt % 1000 === 0 ? 2000 : 0;
    if (changedAt + rounding >= this.#startedAt || this.#paths.get(path) === ABSENT) this.#unknowable = true;
  }

  async call(tool: string, args: readonly string[]): Promise<readonly string[]> {
    const { portable } = this.around;
    const changed = await this.around.toolArgs(tool, args);
    this.#calls.push({
      tool,
      args: args.map((arg) => portable.encode(arg)),
      digest: digestCall(args, changed, this.around),
    });
    return changed;
  }

  /** Whether all that was read is still as the step saw it. */
  get stable(): boolean {
    const { digests } = this.around;
    return !this.#unknowable && [...this.#paths].every(([path, digest]) => digests.ofPath(path) === digest);
  }

  finish(): { questions: Questions; answers: Answers } {
    const read = [...this.#paths].map(
      ([path, digest]) => [this.around.portable.encodePath(path), digest] as const,
    );
    const called = this.#calls.map(({ tool, digest }, index) => [callName(tool, index), digest] as const);
    return {
      questions: {
        paths: read.map(([name]) => name).sort(),
        calls: this.#calls.map(({ tool, args }) => ({ tool, args })),
      },
      answers: Object.fromEntries([...read, ...called]),
    };
  }
}
