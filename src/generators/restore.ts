import * as z from "zod/mini";
import { isHashedFile } from "../system/digest.ts";
import { letClockTick } from "../system/files/generated-files.ts";
import { linkStatus, status } from "../system/files/status.ts";
import type { Outputs } from "./files.ts";
import { reachOf } from "./generator.ts";
import { backUp, changeFiles, type GeneratedFile, type Job } from "./job.ts";
import type { Entry } from "./ledger.ts";
import { waitVisibly } from "./session.ts";

/** What a run leaves in the cache. */
export interface Generated {
  readonly files: readonly GeneratedFile[];
  /** The digests of the files among the outputs that are not the generator's. It may have read them, or found them up to date. */
  readonly others: Readonly<Record<string, string>>;
  /** What a known tool read beyond the globs. */
  readonly reads: readonly string[];
}

/** A result may come from another machine, so it may hold only the files that this generator could have written. */
export function resultSchema({ files }: Job): z.ZodMiniType {
  const output = z.string().check(z.refine((path) => files.mayWrite(path)));
  return z.object({
    files: z.array(z.object({ path: output, file: z.custom(isHashedFile), mode: z.int() })),
    others: z.record(z.string(), z.string()),
    reads: z.array(z.string().check(z.refine((path) => files.mayRead(path)))),
  });
}

/** Whether a run here would give this result, and restoring it would replace nobody else's file. */
export function fits({ files }: Job, generated: Generated, { all, owned, others }: Outputs): boolean {
  const isFree = ({ path, file }: GeneratedFile): boolean =>
    owned.has(path) ||
    !linkStatus(files.pathOf(path)) ||
    (files.isRegular(path) && files.read([path]).get(path)?.digest === file.digest);
  const seen = new Set([...Object.keys(generated.others), ...generated.files.map(({ path }) => path)]);
  return (
    generated.files.every((each) => files.mayWrite(each.path) && isFree(each)) &&
    Object.entries(generated.others).every(([path, digest]) => all.get(path)?.digest === digest) &&
    [...others.keys()].every((path) => seen.has(path) || !files.inputGlobs.has(path))
  );
}

/** Makes the project hold a result that `fits`. A file that has the result's contents already becomes the generator's. */
export async function restore(job: Job, generated: Generated, { owned }: Outputs): Promise<void> {
  const { build, files, account, ledger, lock } = job;
  const wanted = new Set([...Object.keys(generated.others), ...generated.files.map(({ path }) => path)]);
  const remove = [...owned.keys()].filter((path) => !wanted.has(path));
  const write = generated.files.filter(({ path, file }) =>
    owned.has(path) ? owned.get(path)?.digest !== file.digest : !status(files.pathOf(path)),
  );
  const entries = generated.files.map(({ path, file: { digest } }): Entry => {
    const earlier = owned.get(path);
    return earlier?.digest === digest ? earlier : { path, digest, confirmed: false };
  });

  if (remove.length + write.length > 0) {
    await waitVisibly(build, (signal) => lock.waitForReaders(reachOf(job.generator), signal));
    const backUpAt = (path: string): ReturnType<typeof backUp> | undefined => {
      const entry = owned.get(path);
      return entry && files.isRegular(path) ? backUp(job, entry) : undefined;
    };
    for (const { path } of write) backUpAt(path);
    const notices = remove.flatMap((path) => backUpAt(path)?.notice ?? []);
    // A build that is killed half way leaves some files of each result.
    account.entries.push(...entries);
    ledger.save();
    changeFiles(job, owned, { remove, write });
    job.notices.push(...notices);
    await letClockTick();
  }
  account.entries = [
    ...entries,
    ...account.entries.filter(({ path }) => Object.hasOwn(generated.others, path)),
  ];
}
