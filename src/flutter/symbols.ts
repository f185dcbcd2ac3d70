import { join, resolve } from "node:path";
import { entriesOf } from "../dart/project/tree.ts";
import { stemOf, suffixOf } from "../dart/symbols/files.ts";
import { STAGING } from "../output/place.ts";
import { createScratch, removeScratch } from "../system/files/scratch.ts";
import { Transaction } from "../system/files/transaction.ts";
import type { AppConfig } from "./app-config.ts";

/**
 * Flutter's step overwrites the symbols of the last release, so this first copies them to that build's own folder.
 * @param given The folder that Flutter was given, if any. It counts from the project.
 */
export async function keepSymbols(app: AppConfig, root: string, given: string | undefined): Promise<void> {
  const named = given || app.step.splitDebugInfo;
  if (!named || app.options.mode === "debug") return;
  const dir = resolve(root, named);
  const files = entriesOf(dir).filter(({ name }) => suffixOf(name) === "symbols");
  if (files.length === 0) return;
  const { keepEarlier } = await import("../dart/symbols/earlier.ts");
  const scratch = createScratch(dir, STAGING);
  try {
    Transaction.run(scratch, (transaction) => {
      for (const { name } of files) keepEarlier(stemOf(join(dir, name)), transaction);
    });
  } finally {
    removeScratch(scratch);
  }
}
