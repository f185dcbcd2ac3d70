import { chmodSync, constants, copyFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { Build } from "../core/build.ts";
import type { Diagnostic } from "../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../system/digest.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import { Transaction } from "../system/files/transaction.ts";
import type { Command } from "./command.ts";
import type { GeneratorFiles } from "./files.ts";
import type { Generator } from "./generator.ts";
import type { Account, Entry } from "./ledger.ts";
import { forbidsEdits } from "./markers.ts";
import type { Workspace } from "./session.ts";

/** One update of one generator's outputs. */
export interface Job extends Workspace {
  readonly build: Build;
  readonly generator: Generator;
  readonly command: Command;
  readonly files: GeneratorFiles;
  readonly account: Account;
  /** To report once the step has ended. They are about this checkout, so they must not be cached with the result. */
  readonly notices: Diagnostic[];
}

export interface GeneratedFile {
  readonly path: string;
  readonly file: HashedFile;
  readonly mode: number;
}

/** Backs up a file of the generator's that is about to go. `notice` is for when nothing takes its place. */
export function backUp(
  job: Pick<Job, "files" | "backups"> & { generator: Pick<Generator, "name" | "marker"> },
  { path, confirmed }: Entry,
): { copy: HashedFile; notice?: Diagnostic } {
  const file = job.files.pathOf(path);
  if (confirmed || forbidsEdits(file, job.generator.marker)) return { copy: job.backups.keep(file) };
  const copy = job.backups.keepForever(file);
  return {
    copy,
    notice: {
      code: "generated-file-removed",
      severity: "info",
      message: `${path} was written while "${job.generator.name}" ran, and is no longer generated, so it was removed.`,
      hint: `If you wrote it, copy it back from ${copy.path}`,
    },
  };
}

/** Deletes and writes files in the project, all or none. Only files that are `replaceable`, by path and digest, may be lost. */
export function changeFiles(
  { files, stateDir, build }: Pick<Job, "files" | "stateDir" | "build">,
  replaceable: ReadonlyMap<string, { readonly digest: string }>,
  { remove = [], write = [] }: { remove?: readonly string[]; write?: readonly GeneratedFile[] },
): void {
  if (remove.length + write.length === 0) return;
  const restorable = (path: string): string[] => [replaceable.get(path)?.digest ?? []].flat();
  const scratch = createScratch(stateDir, "staged-");
  try {
    Transaction.run(mkdtempSync(join(scratch, "undo-")), (transaction) => {
      for (const path of remove) transaction.remove(files.pathOf(path), restorable(path));
      for (const [index, { path, file, mode }] of write.entries()) {
        const staged = join(scratch, String(index));
        copyFileSync(file.path, staged, constants.COPYFILE_FICLONE);
        // Windows reports every file as writable by all.
        chmodSync(staged, mode & 0o775);
        transaction.put(staged, files.pathOf(path), restorable(path));
      }
    });
  } finally {
    removeScratch(scratch);
  }
  for (const path of [...remove, ...write.map((each) => each.path)]) build.wrote(files.pathOf(path));
}
