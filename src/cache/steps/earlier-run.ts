import type { Run } from "./entries.ts";
import type { KeyContext, Observations } from "./observations.ts";
import type { StepContext } from "./step.ts";

export type EarlierRun = Pick<StepContext, "previous" | "isSeeded" | "sincePrevious">;

/** What a step may ask about its latest run. With `inherits`, what that run read counts as read by this one. */
export function earlierRun(
  restore: () => Promise<Run | undefined>,
  inherits: boolean,
  observations: Observations,
  { portable, digests }: KeyContext,
): EarlierRun {
  let restored: Promise<Run | undefined> | undefined;
  const latest = async (): Promise<{ value: unknown; reads: [path: string, digest: string][] }> => {
    restored ??= restore();
    const run = await restored;
    return {
      value: run?.outcome.value,
      reads:
        run?.questions.paths.map((name) => [portable.decodePath(name), run.answers[name] as string]) ?? [],
    };
  };
  return {
    async previous<T>() {
      const { value, reads } = await latest();
      if (inherits) observations.readVariables((await restored)?.questions.variables ?? []);
      if (inherits) for (const [path, digest] of reads) observations.hasRead(path, digest);
      return value as T | undefined;
    },
    async isSeeded() {
      restored ??= restore();
      return (await restored)?.isSeed === true;
    },
    async sincePrevious() {
      const [changed, unchanged]: [string[], string[]] = [[], []];
      for (const [path, digest] of (await latest()).reads)
        (digests.ofPath(path) === digest ? unchanged : changed).push(path);
      return { changed, unchanged };
    },
  };
}
