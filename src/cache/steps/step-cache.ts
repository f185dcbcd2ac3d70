import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { digestData } from "../../system/digest.ts";
import type { ProjectState } from "../project-state.ts";
import type { Store } from "../store.ts";
import type { StepKey } from "./key.ts";
import { type Answers, answer, type Questions, QuestionsSchema, type Surroundings } from "./observations.ts";
import {
  decodeOutcome,
  type EncodedOutcome,
  encodeOutcome,
  filesOf,
  type StepResult,
  StoredOutcomeSchema,
} from "./outcome.ts";

/** How many different sets of sources one declared key remembers, newest first. */
const MAX_QUESTION_SETS = 16;
const IndexSchema = z.array(QuestionsSchema);

export interface Run {
  readonly questions: Questions;
  readonly answers: Answers;
  readonly outcome: StepResult;
}

const LatestSchema = z.object({
  result: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
  questions: QuestionsSchema,
  answers: z.record(z.string(), z.string()),
});
type Latest = z.infer<typeof LatestSchema>;

/** The runs of a step that can start from one another. */
export interface Lineage {
  readonly key: string;
  /** Whether they must also have read the same files. */
  readonly sameReads: boolean;
}

/**
 * Looks steps up in two levels. The declared key gives the questions that earlier runs asked (which files
 * they read, which tools they called); today's answers to those give the key of the result.
 */
export class StepCache {
  readonly #writes: Promise<unknown>[] = [];

  /** Nearest first. */
  readonly #stores: Promise<Store[]>;

  constructor(
    private readonly local: Store,
    private readonly state: ProjectState,
    remote: Promise<Store | undefined>,
  ) {
    this.#stores = remote.then((store) => (store ? [local, store] : [local]));
  }

  /** On a hit, the result's files are in `dir`, and have been checked. */
  async restore(
    key: string,
    dir: string,
    around: Surroundings,
  ): Promise<(Run & { from: Store["name"] }) | undefined> {
    const stores = await this.#stores;
    for (const store of stores) {
      for (const questions of await readIndex(store, key)) {
        const answers = await answer(questions, around);
        const found = await restoreResult(store, resultKey(key, answers), dir, around);
        if (!found) continue;
        // Nearer stores learn the result. Farther ones may lack it, if it was built before they were set up.
        const others = stores.filter((other) => other !== store);
        this.#writes.push(
          ...others.map((other) => write(other, key, { questions, answers }, found, store === this.local)),
        );
        return { questions, answers, outcome: found.outcome, from: store.name };
      }
    }
    return undefined;
  }

  noteLatest(key: StepKey, run: Run): void {
    for (const each of [key.lineage, key.siblings])
      if (each) this.state.write(`latest-${each.key}`, latestOf(key, run));
  }

  /** The run to start from: this checkout's latest, else a sibling's, else the one that was last uploaded. */
  async latest(
    { lineage, siblings, seeds }: StepKey,
    dir: string,
    around: Surroundings,
  ): Promise<Run | undefined> {
    for (const each of siblings ? [lineage, siblings] : [lineage]) {
      const run = await restoreLatest(
        this.local,
        this.state.read<Latest>(`latest-${each.key}`),
        each,
        dir,
        around,
      );
      if (run) return run;
    }
    const [, remote] = await this.#stores;
    if (!remote || !seeds) return undefined;
    return restoreLatest(
      remote,
      LatestSchema.safeParse(await remote.read(seedKey(lineage))).data,
      lineage,
      dir,
      around,
    );
  }

  /** Keeps a result on this machine, where only `latest` finds it. */
  keep(key: string, dir: string, run: Run, around: Surroundings): void {
    const { stored, files } = encodeOutcome(run.outcome, dir, around.portable);
    if (this.local.writable) this.#writes.push(this.local.write(resultKey(key, run.answers), stored, files));
  }

  /** Stores in the background, while the next step runs. */
  save(key: StepKey, dir: string, run: Run, around: Surroundings): void {
    const encoded = encodeOutcome(run.outcome, dir, around.portable);
    const saveTo = async (store: Store): Promise<void> => {
      await write(store, key.digest, run, encoded, false);
      if (key.seeds && store !== this.local) await store.write(seedKey(key.lineage), latestOf(key, run), []);
    };
    this.#writes.push(this.#stores.then((stores) => Promise.all(stores.map(saveTo))));
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writes);
  }
}

/** The result comes before the index that leads to it, so a reader never finds half. */
async function write(
  store: Store,
  key: string,
  run: Omit<Run, "outcome">,
  { stored, files }: EncodedOutcome,
  onlyIfAbsent: boolean,
): Promise<void> {
  if (!store.writable) return;
  const result = resultKey(key, run.answers);
  if (onlyIfAbsent && (await store.read(result)) !== undefined) return;
  await store.write(result, stored, files);
  const newest = JSON.stringify(run.questions);
  const older = (await readIndex(store, key)).filter((questions) => JSON.stringify(questions) !== newest);
  await store.write(key, [run.questions, ...older].slice(0, MAX_QUESTION_SETS), []);
}

function resultKey(key: string, answers: Answers): string {
  return digestData([key, answers]);
}

function seedKey({ key }: Lineage): string {
  return digestData(["latest", key]);
}

function latestOf({ digest }: StepKey, { questions, answers }: Run): Latest {
  return { result: resultKey(digest, answers), questions, answers };
}

/** A run cannot be started from if its tools would now get other arguments. */
async function restoreLatest(
  store: Store,
  latest: Latest | undefined,
  { sameReads }: Lineage,
  dir: string,
  around: Surroundings,
): Promise<Run | undefined> {
  if (!latest) return undefined;
  const { result, questions, answers } = latest;
  const now = await answer({ ...questions, paths: sameReads ? questions.paths : [] }, around);
  if (Object.entries(now).some(([name, digest]) => answers[name] !== digest)) return undefined;
  const found = await restoreResult(store, result, dir, around);
  return found && { questions, answers, outcome: found.outcome };
}

async function readIndex(store: Store, key: string): Promise<Questions[]> {
  return IndexSchema.safeParse(await store.read(key)).data?.slice(0, MAX_QUESTION_SETS) ?? [];
}

async function restoreResult(
  store: Store,
  key: string,
  dir: string,
  { portable }: Surroundings,
): Promise<(EncodedOutcome & { outcome: StepResult }) | undefined> {
  const stored = StoredOutcomeSchema.safeParse(await store.read(key)).data;
  if (!stored) return undefined;
  const files = filesOf(stored, dir);
  try {
    const outcome = decodeOutcome(stored, files, portable);
    for (const folder of new Set(files.map(({ path }) => dirname(path))))
      mkdirSync(folder, { recursive: true });
    const fetched = await Promise.all(files.map((file) => store.fetch(file)));
    if (fetched.every(Boolean)) return { stored, files, outcome };
  } catch {
    // An entry that cannot be restored is a miss.
  }
  rmSync(dir, { recursive: true, force: true });
  return undefined;
}
