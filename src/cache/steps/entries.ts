import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import pLimit from "p-limit";
import * as z from "zod/mini";
import { digestData, type HashedFile } from "../../system/digest.ts";
import type { Secrets } from "../../system/secrets.ts";
import type { Store } from "../store.ts";
import { type Answers, answer, type KeyContext, type Questions, QuestionsSchema } from "./observations.ts";
import {
  decodeOutcome,
  type EncodedOutcome,
  filesOf,
  type StepResult,
  StoredOutcomeSchema,
} from "./outcome.ts";
import type { RemotePolicy } from "./remote-policy.ts";
import { concealSecrets, revealSecrets } from "./secret-digests.ts";

/** How many different sets of sources one declared key remembers, newest first. */
const MAX_QUESTION_SETS = 16;
const MAX_OPEN_FILES = 64;
const IndexSchema = z.array(QuestionsSchema);

export interface Run {
  readonly questions: Questions;
  readonly answers: Answers;
  readonly outcome: StepResult;
  /** Set if the answers do not tell all that the outcome depends on. */
  readonly isUncached?: boolean;
  /** Set if it has come from the remote cache, for a step to start from. */
  readonly isSeed?: boolean;
}

/** A run with its outcome in the stored form as well. */
export interface StoredRun extends Run {
  readonly encoded: EncodedOutcome;
}

const LatestSchema = z.object({
  result: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
  questions: QuestionsSchema,
  answers: z.record(z.string(), z.string()),
});

/** Points to the run that a step last made. */
export type Latest = z.infer<typeof LatestSchema>;

/** The runs of a step that can start from one another. */
export interface Lineage {
  readonly key: string;
  /** Whether they must also have read the same files. */
  readonly sameReads: boolean;
}

export function resultKey(key: string, answers: Answers): string {
  return digestData([key, answers]);
}

/**
 * One step's entries in one store. The declared key leads to an index of the questions that earlier runs asked: which
 * files they read and which tools they called. Today's answers to those give the key of the result.
 *
 * Every entry passes through here. It is written with digests in place of secrets, and read against a schema and, if the
 * store is on another machine, against `policy`. Whatever is wrong with an entry makes it a miss.
 */
export class Entries {
  constructor(
    private readonly store: Store,
    private readonly context: KeyContext,
    private readonly secrets: Secrets | undefined,
    private readonly policy?: RemotePolicy,
  ) {}

  async find(key: string, dir: string): Promise<StoredRun | undefined> {
    for (const questions of await this.#readIndex(key)) {
      const answers = await this.#answer(questions);
      const result = answers && (await this.#restore(resultKey(key, answers), dir));
      if (result) return { questions, answers, ...result };
    }
    return undefined;
  }

  async findSeed(lineage: Lineage, dir: string): Promise<Run | undefined> {
    const latest = await this.#read(seedKey(lineage), LatestSchema);
    if (!latest || this.policy?.allowsQuestions(latest.questions) === false) return undefined;
    const isComplete = latest.questions.paths.every((name) => Object.hasOwn(latest.answers, name));
    return isComplete ? this.restoreLatest(latest, lineage, dir) : undefined;
  }

  /** A step cannot start from a run whose tools would now get other arguments. */
  async restoreLatest(
    { result, questions, answers }: Latest,
    { sameReads }: Lineage,
    dir: string,
  ): Promise<Run | undefined> {
    const now = await this.#answer({ ...questions, paths: sameReads ? questions.paths : [] });
    if (!now || Object.entries(now).some(([name, digest]) => answers[name] !== digest)) return undefined;
    const found = await this.#restore(result, dir);
    return found && { questions, answers, outcome: found.outcome };
  }

  /** Tells whether the run may be stored here. The result is written before the index that leads to it. */
  async save(key: string, run: StoredRun): Promise<boolean> {
    if (!this.store.writable || !(await this.#allows(run))) return false;
    await this.saveResult(key, run);
    const newest = JSON.stringify(run.questions);
    const older = (await this.#readIndex(key)).filter((questions) => JSON.stringify(questions) !== newest);
    await this.#write(key, [run.questions, ...older].slice(0, MAX_QUESTION_SETS));
    return true;
  }

  async saveIfAbsent(key: string, run: StoredRun): Promise<void> {
    if (this.store.writable && !(await this.#read(resultKey(key, run.answers), StoredOutcomeSchema)))
      await this.save(key, run);
  }

  saveResult(key: string, { answers, encoded }: StoredRun): Promise<void> {
    return this.#write(resultKey(key, answers), encoded.stored, encoded.files);
  }

  saveSeed(lineage: Lineage, latest: Latest): Promise<void> {
    return this.#write(seedKey(lineage), latest);
  }

  async #allows({ questions, outcome, encoded }: StoredRun): Promise<boolean> {
    const { policy } = this;
    return (
      !policy || (policy.allowsQuestions(questions) && policy.allowsResult(outcome.value, encoded.files))
    );
  }

  async #answer(questions: Questions): Promise<Answers | undefined> {
    if (this.policy?.allowsQuestions(questions) === false) return undefined;
    // A `toolArgs` tap may throw at recorded arguments. If it throws at the real ones too, the step's run reports that.
    return answer(questions, this.context).catch(() => undefined);
  }

  async #restore(key: string, dir: string): Promise<Pick<StoredRun, "outcome" | "encoded"> | undefined> {
    const stored = await this.#read(key, StoredOutcomeSchema);
    if (!stored) return undefined;
    const files = filesOf(stored, dir);
    try {
      const outcome = decodeOutcome(stored, files, this.context.portable);
      if ((await this.policy?.allowsResult(outcome.value, files)) === false) return undefined;
      for (const folder of new Set(files.map(({ path }) => dirname(path))))
        mkdirSync(folder, { recursive: true });
      const fetched = await pLimit(MAX_OPEN_FILES).map(files, (file) => this.store.fetch(file));
      if (fetched.every(Boolean)) return { outcome, encoded: { stored, files } };
    } catch {
      // An entry that cannot be restored is a miss.
    }
    rmSync(dir, { recursive: true, force: true });
    return undefined;
  }

  async #readIndex(key: string): Promise<Questions[]> {
    return (await this.#read(key, IndexSchema))?.slice(0, MAX_QUESTION_SETS) ?? [];
  }

  async #read<T>(key: string, schema: z.ZodMiniType<T>): Promise<T | undefined> {
    try {
      return schema.safeParse(revealSecrets(key, await this.store.read(key), this.secrets)).data;
    } catch {
      // The entry is no JSON, or is nested too deeply to walk.
      return undefined;
    }
  }

  async #write(key: string, entry: unknown, files: readonly HashedFile[] = []): Promise<void> {
    if (this.store.writable) await this.store.write(key, concealSecrets(key, entry, this.secrets), files);
  }
}

function seedKey({ key }: Lineage): string {
  return digestData(["latest", key]);
}
